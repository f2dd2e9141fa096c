-- Workflows and their steps, both partitioned by the time at which the workflow started.
CREATE TABLE workflow_status (
  workflow_uuid text NOT NULL, status text NOT NULL, name text NOT NULL,
  created_at bigint NOT NULL, completed_at bigint, payload text) PARTITION BY RANGE (created_at);
CREATE TABLE step_outputs (
  workflow_uuid text NOT NULL, started_at bigint NOT NULL, function_id int NOT NULL,
  created_at bigint NOT NULL, output text) PARTITION BY RANGE (started_at);

DO $$ DECLARE name text; n int; width bigint = {count} * {gap} / {partitions}; BEGIN
  FOREACH name IN ARRAY ARRAY['workflow_status', 'step_outputs'] LOOP FOR n IN 0..{partitions} LOOP
    EXECUTE format('CREATE TABLE %1$s_p%2$s PARTITION OF %1$s FOR VALUES FROM (%3$s) TO (%4$s)', name, n,
                   {epoch} + n * width, {epoch} + (n + 1) * width); END LOOP; END LOOP; END $$;

INSERT INTO workflow_status
SELECT id, status, name, started, ended, rpad('', 200, id) FROM runs ORDER BY started;

INSERT INTO step_outputs
SELECT id, started, step, at, rpad('', 200, id)
FROM (SELECT * FROM steps ORDER BY at, id, step) AS in_time_order;

ALTER TABLE workflow_status ADD PRIMARY KEY (workflow_uuid, created_at) WITH (fillfactor = 70);
ALTER TABLE step_outputs ADD PRIMARY KEY (workflow_uuid, started_at, function_id)
  WITH (fillfactor = 70);
CREATE INDEX ON workflow_status (created_at);
CREATE INDEX ON workflow_status (completed_at);
CREATE INDEX ON step_outputs (created_at);
