-- Workflows and their steps. InnoDB stores both by key, so they are loaded in that order.
CREATE TABLE workflow_status (
  workflow_uuid VARCHAR(36) PRIMARY KEY, status VARCHAR(16) NOT NULL, name VARCHAR(16) NOT NULL,
  created_at BIGINT NOT NULL, completed_at BIGINT, payload VARCHAR(255));
CREATE TABLE step_outputs (
  workflow_uuid VARCHAR(36), function_id INT, created_at BIGINT NOT NULL, output VARCHAR(255),
  PRIMARY KEY (workflow_uuid, function_id));

CREATE TEMPORARY TABLE runs (id VARCHAR(36) PRIMARY KEY)
SELECT seq AS n, CONCAT(MD5(seq), '-run') AS id, {epoch} + seq * {gap} AS started,
       {gap} * (1 + CRC32(MD5(CONCAT('took', seq))) % {span}) AS took,
       CRC32(MD5(CONCAT('open', seq))) % 50 = 0 AS is_open
FROM seq_1_to_{count} ORDER BY id;

INSERT INTO workflow_status
SELECT id, CASE WHEN is_open THEN 'PENDING' WHEN n % 20 = 0 THEN 'ERROR' ELSE 'SUCCESS' END,
       CONCAT('flow_', n % 16), started, IF(is_open, NULL, started + took), RPAD(id, 200, id)
FROM runs ORDER BY id;

INSERT INTO step_outputs
SELECT id, seq, started + took * seq DIV 5, RPAD(id, 200, id) FROM runs STRAIGHT_JOIN seq_0_to_4
ORDER BY id, seq;

ALTER TABLE workflow_status ADD INDEX (created_at), ADD INDEX (completed_at);
ALTER TABLE step_outputs ADD INDEX (created_at);
SET foreign_key_checks = 0;
ALTER TABLE step_outputs ADD CONSTRAINT step_workflow
  FOREIGN KEY (workflow_uuid) REFERENCES workflow_status (workflow_uuid) ON DELETE CASCADE;
