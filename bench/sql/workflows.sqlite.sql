-- Workflows and their steps. `digest` and `draw` come from data.py.
PRAGMA journal_mode = wal;
CREATE TABLE workflow_status (
  workflow_uuid TEXT NOT NULL PRIMARY KEY, status TEXT NOT NULL, name TEXT NOT NULL,
  created_at INTEGER NOT NULL, completed_at INTEGER, payload TEXT);
CREATE TABLE step_outputs (
  workflow_uuid TEXT NOT NULL REFERENCES workflow_status ON DELETE CASCADE,
  function_id INTEGER NOT NULL, created_at INTEGER NOT NULL, output TEXT,
  PRIMARY KEY (workflow_uuid, function_id));

CREATE TEMPORARY TABLE runs AS
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
SELECT n, digest(n) || '-run' AS id, {epoch} + n * {gap} AS started,
       {gap} * (1 + draw('took' || n) % {span}) AS took, draw('open' || n) % 50 = 0 AS open
FROM numbers;

INSERT INTO workflow_status
SELECT id, CASE WHEN open THEN 'PENDING' WHEN n % 20 = 0 THEN 'ERROR' ELSE 'SUCCESS' END,
       'flow_' || (n % 16), started, iif(open, NULL, started + took), printf('%-200s', id)
FROM runs ORDER BY started;

INSERT INTO step_outputs
SELECT id, column1, started + took * column1 / 5, printf('%-200s', id)
FROM runs, (VALUES (0), (1), (2), (3), (4)) ORDER BY 3, 1, 2;

CREATE INDEX workflow_created ON workflow_status (created_at);
CREATE INDEX workflow_completed ON workflow_status (completed_at);
CREATE INDEX step_created ON step_outputs (created_at);
