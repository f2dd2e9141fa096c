# Retention for a DBOS system database (@dbos-inc/dbos-sdk 5.2.11).
version: 1
database: ${DBOS_SYSTEM_DATABASE_URL}

# These three tables have no foreign key. Sexton reads the links of the other four from the catalog.
links:
  - {from: dbos.workflow_input(workflow_uuid), to: dbos.workflow_status}
  - {from: dbos.workflow_output(workflow_uuid), to: dbos.workflow_status}
  - {from: dbos.operation_outputs(workflow_uuid), to: dbos.workflow_status}

retention:
  # DBOS sets completed_at when a workflow ends, however it ends, and clears it on resuming one.
  - name: finished
    table: dbos.workflow_status
    time: completed_at
    unit: ms
    older_than: 7d
