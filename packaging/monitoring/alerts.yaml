# Prometheus alerts for Sexton. Limits come from the agent, so these agree with `sexton status`.
groups:
  - name: sexton
    rules:
      - alert: SextonBacklogGrowing
        expr: >-
          sexton_tombstone_backlog
          > ignoring (signal) sexton_signal_limit{signal="tombstone_backlog"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} has {{ $value }} deletions to purge, over twice its baseline"
      - alert: SextonTombstonesOverdue
        expr: >-
          sexton_tombstones_overdue
          > ignoring (signal) sexton_signal_limit{signal="tombstones_overdue"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} has {{ $value }} deletions not purged a TTL after they were due"
      - alert: SextonStreamDelayed
        expr: >-
          sexton_stream_delay_seconds
          > ignoring (signal) sexton_signal_limit{signal="stream_delay_seconds"}
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "An event of {{ $labels.service }} has been on its way for {{ $value | humanizeDuration }}"
      - alert: SextonEventRetried
        expr: >-
          sexton_event_retries
          > ignoring (signal) sexton_signal_limit{signal="event_retries"}
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} has tried one event {{ $value }} times"
      - alert: SextonDeadLetters
        expr: >-
          sexton_dead_letters
          > ignoring (signal) sexton_signal_limit{signal="dead_letters"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} has {{ $value }} events that it could not use"
      - alert: SextonNameConflict
        expr: >-
          sexton_name_conflict
          > ignoring (signal) sexton_signal_limit{signal="name_conflict"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Another database has the name {{ $labels.service }}; see sexton stream adopt"
      - alert: SextonOrphansFound
        expr: >-
          sexton_orphans_found
          > ignoring (signal) sexton_signal_limit{signal="orphans_found"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The last scan of {{ $labels.service }} found {{ $value }} orphans"
      - alert: SextonPolicyBehind
        expr: >-
          sexton_policy_overdue_seconds
          > ignoring (signal) sexton_signal_limit{signal="policy_overdue_seconds"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Policy {{ $labels.policy }} has a row that expired {{ $value | humanizeDuration }} ago"
      - alert: SextonPolicyNotRunning
        expr: >-
          sexton_policy_last_success_age_seconds
          > ignoring (signal) sexton_signal_limit{signal="policy_last_success_age_seconds"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Policy {{ $labels.policy }} last finished {{ $value | humanizeDuration }} ago"
      - alert: SextonDrift
        expr: sexton_drift > ignoring (signal) sexton_signal_limit{signal="drift"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} has drifted from what is installed; see sexton status"
      - alert: SextonSignalUnreadable
        expr: sexton_signal_readable == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} cannot read {{ $labels.signal }}"
      - alert: SextonFault
        expr: sexton_faults > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "sexton status describes a fault of {{ $labels.service }}"
      - alert: SextonPaused
        expr: sexton_paused == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} is paused, and deletes nothing"
      - alert: SextonNoActiveAgent
        expr: sexton_agent_active == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No agent of {{ $labels.service }} has the lease"
      - alert: SextonDatabaseDown
        expr: sexton_database_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "An agent of {{ $labels.service }} cannot read its database"
      - alert: SextonAgentDown
        expr: up{job="sexton"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The agent at {{ $labels.instance }} cannot be scraped"
