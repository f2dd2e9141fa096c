-- Workflows and their steps. The comment on `Workflows` in data.py describes the shape.
CREATE TABLE workflow_status (
  workflow_uuid text NOT NULL, status text NOT NULL, name text NOT NULL,
  created_at bigint NOT NULL, completed_at bigint, payload text);
CREATE TABLE step_outputs (
  workflow_uuid text NOT NULL, function_id int NOT NULL, created_at bigint NOT NULL, output text);

INSERT INTO workflow_status
SELECT id, status, name, started, ended, rpad('', 200, id) FROM runs ORDER BY started;

-- An output starts with the time at which its workflow ended. Only the floor makes use of that.
INSERT INTO step_outputs
SELECT id, step, at, rpad(coalesce(ended::text, 'open'), 200, id)
FROM (SELECT * FROM steps ORDER BY at, id, step) AS in_time_order;

-- An index that grew by random inserts is about 70% full.
ALTER TABLE workflow_status ADD PRIMARY KEY (workflow_uuid) WITH (fillfactor = 70);
ALTER TABLE step_outputs ADD PRIMARY KEY (workflow_uuid, function_id) WITH (fillfactor = 70);
CREATE INDEX ON workflow_status (created_at);
CREATE INDEX ON workflow_status (completed_at);
CREATE INDEX ON step_outputs (created_at);
ALTER TABLE step_outputs ADD CONSTRAINT step_workflow
  FOREIGN KEY (workflow_uuid) REFERENCES workflow_status ON DELETE CASCADE;
