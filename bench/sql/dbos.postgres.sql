-- The same workflows in the tables that DBOS has made, with its indexes in place as they grow.
-- One workflow in ten also has an event, a notification and a stream.
INSERT INTO dbos.workflow_status (
  workflow_uuid, status, name, created_at, updated_at, completed_at, executor_id, creator_xid,
  application_name, application_version, authenticated_roles, recovery_attempts, serialization)
SELECT id, status, name, started, coalesce(ended, started), ended, 'local', id,
       'shop', '1', '[]', 1, 'js_superjson'
FROM runs ORDER BY started;

INSERT INTO dbos.workflow_input (workflow_uuid, inputs, retention_timestamp)
SELECT id, rpad('', 200, id), started FROM runs ORDER BY started;

INSERT INTO dbos.workflow_output (workflow_uuid, output, retention_timestamp)
SELECT id, rpad('', 200, id), ended FROM runs WHERE ended IS NOT NULL ORDER BY ended;

INSERT INTO dbos.operation_outputs (
  workflow_uuid, function_id, function_name, output, started_at_epoch_ms, completed_at_epoch_ms,
  retention_timestamp, serialization, application_name)
SELECT id, step, 'step_' || step, rpad('', 200, id), at, at, at, 'js_superjson', 'shop'
FROM (SELECT * FROM steps ORDER BY at, id, step) AS in_time_order;

INSERT INTO dbos.workflow_events (workflow_uuid, key, value)
SELECT id, 'stage', id FROM runs WHERE n % 10 = 0 ORDER BY started;

INSERT INTO dbos.workflow_events_history (workflow_uuid, function_id, key, value)
SELECT id, 1, 'stage', id FROM runs WHERE n % 10 = 0 ORDER BY started;

INSERT INTO dbos.notifications (message_uuid, destination_uuid, topic, message, created_at_epoch_ms)
SELECT reverse(id), id, 'note', id, started FROM runs WHERE n % 10 = 0 ORDER BY started;

INSERT INTO dbos.streams (workflow_uuid, key, value, "offset")
SELECT id, 'log', id, 0 FROM runs WHERE n % 10 = 0 ORDER BY started;
