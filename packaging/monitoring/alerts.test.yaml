# promtool test rules alerts.test.yaml
# Each series is fine for two hours, at its very limit, and then is not.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: 'sexton_tombstone_backlog{service="forum"}'
        values: 20x120 21x70
      - series: 'sexton_signal_limit{service="forum",signal="tombstone_backlog"}'
        values: 20x191
    alert_rule_test:
      - {alertname: SextonBacklogGrowing, eval_time: 121m, exp_alerts: []}
      - alertname: SextonBacklogGrowing
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: warning}
            exp_annotations:
              summary: forum has 21 deletions to purge, over twice its baseline
  - interval: 1m
    input_series:
      - series: 'sexton_tombstones_overdue{service="forum"}'
        values: 0x120 2x70
      - series: 'sexton_signal_limit{service="forum",signal="tombstones_overdue"}'
        values: 0x191
    alert_rule_test:
      - {alertname: SextonTombstonesOverdue, eval_time: 121m, exp_alerts: []}
      - alertname: SextonTombstonesOverdue
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: critical}
            exp_annotations:
              summary: forum has 2 deletions not purged a TTL after they were due
  - interval: 1m
    input_series:
      - series: 'sexton_stream_delay_seconds{service="forum"}'
        values: 300x120 301x70
      - series: 'sexton_signal_limit{service="forum",signal="stream_delay_seconds"}'
        values: 300x191
    alert_rule_test:
      - {alertname: SextonStreamDelayed, eval_time: 121m, exp_alerts: []}
      - alertname: SextonStreamDelayed
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: warning}
            exp_annotations:
              summary: An event of forum has been on its way for 5m 1s
  - interval: 1m
    input_series:
      - series: 'sexton_event_retries{service="forum"}'
        values: 5x120 6x70
      - series: 'sexton_signal_limit{service="forum",signal="event_retries"}'
        values: 5x191
    alert_rule_test:
      - {alertname: SextonEventRetried, eval_time: 121m, exp_alerts: []}
      - alertname: SextonEventRetried
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: warning}
            exp_annotations:
              summary: forum has tried one event 6 times
  - interval: 1m
    input_series:
      - series: 'sexton_dead_letters{service="forum"}'
        values: 0x120 2x70
      - series: 'sexton_signal_limit{service="forum",signal="dead_letters"}'
        values: 0x191
    alert_rule_test:
      - {alertname: SextonDeadLetters, eval_time: 121m, exp_alerts: []}
      - alertname: SextonDeadLetters
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: critical}
            exp_annotations:
              summary: forum has 2 events that it could not use
  - interval: 1m
    input_series:
      - series: 'sexton_name_conflict{service="forum"}'
        values: 0x120 1x70
      - series: 'sexton_signal_limit{service="forum",signal="name_conflict"}'
        values: 0x191
    alert_rule_test:
      - {alertname: SextonNameConflict, eval_time: 121m, exp_alerts: []}
      - alertname: SextonNameConflict
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: critical}
            exp_annotations:
              summary: Another database has the name forum; see sexton stream adopt
  - interval: 1m
    input_series:
      - series: 'sexton_orphans_found{service="forum"}'
        values: 0x120 2x70
      - series: 'sexton_signal_limit{service="forum",signal="orphans_found"}'
        values: 0x191
    alert_rule_test:
      - {alertname: SextonOrphansFound, eval_time: 121m, exp_alerts: []}
      - alertname: SextonOrphansFound
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: warning}
            exp_annotations:
              summary: The last scan of forum found 2 orphans
  - interval: 1m
    input_series:
      - series: 'sexton_policy_overdue_seconds{service="forum",policy="old"}'
        values: 4800x120 4801x70
      - series: 'sexton_signal_limit{service="forum",policy="old",signal="policy_overdue_seconds"}'
        values: 4800x191
    alert_rule_test:
      - {alertname: SextonPolicyBehind, eval_time: 121m, exp_alerts: []}
      - alertname: SextonPolicyBehind
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, policy: old, severity: warning}
            exp_annotations:
              summary: Policy old has a row that expired 1h 20m 1s ago
  - interval: 1m
    input_series:
      - series: 'sexton_policy_last_success_age_seconds{service="forum",policy="old"}'
        values: 4800x120 4801x70
      - series: 'sexton_signal_limit{service="forum",policy="old",signal="policy_last_success_age_seconds"}'
        values: 4800x191
    alert_rule_test:
      - {alertname: SextonPolicyNotRunning, eval_time: 121m, exp_alerts: []}
      - alertname: SextonPolicyNotRunning
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, policy: old, severity: warning}
            exp_annotations:
              summary: Policy old last finished 1h 20m 1s ago
  - interval: 1m
    input_series:
      - series: 'sexton_drift{service="forum"}'
        values: 0x120 1x70
      - series: 'sexton_signal_limit{service="forum",signal="drift"}'
        values: 0x191
    alert_rule_test:
      - {alertname: SextonDrift, eval_time: 121m, exp_alerts: []}
      - alertname: SextonDrift
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: critical}
            exp_annotations:
              summary: forum has drifted from what is installed; see sexton status
  - interval: 1m
    input_series:
      - series: 'sexton_signal_readable{service="forum",signal="orphans_found"}'
        values: 1x120 0x70
    alert_rule_test:
      - {alertname: SextonSignalUnreadable, eval_time: 121m, exp_alerts: []}
      - alertname: SextonSignalUnreadable
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, signal: orphans_found, severity: warning}
            exp_annotations:
              summary: forum cannot read orphans_found
  - interval: 1m
    input_series:
      - series: 'sexton_faults{service="forum"}'
        values: 0x120 1x70
    alert_rule_test:
      - {alertname: SextonFault, eval_time: 121m, exp_alerts: []}
      - alertname: SextonFault
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: warning}
            exp_annotations:
              summary: sexton status describes a fault of forum
  - interval: 1m
    input_series:
      - series: 'sexton_paused{service="forum"}'
        values: 0x120 1x70
    alert_rule_test:
      - {alertname: SextonPaused, eval_time: 121m, exp_alerts: []}
      - alertname: SextonPaused
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: warning}
            exp_annotations:
              summary: forum is paused, and deletes nothing
  - interval: 1m
    input_series:
      - series: 'sexton_agent_active{service="forum"}'
        values: 1x120 0x70
    alert_rule_test:
      - {alertname: SextonNoActiveAgent, eval_time: 121m, exp_alerts: []}
      - alertname: SextonNoActiveAgent
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: critical}
            exp_annotations:
              summary: No agent of forum has the lease
  - interval: 1m
    input_series:
      - series: 'sexton_database_up{service="forum"}'
        values: 1x120 0x70
    alert_rule_test:
      - {alertname: SextonDatabaseDown, eval_time: 121m, exp_alerts: []}
      - alertname: SextonDatabaseDown
        eval_time: 190m
        exp_alerts:
          - exp_labels: {service: forum, severity: critical}
            exp_annotations:
              summary: An agent of forum cannot read its database
  - interval: 1m
    input_series:
      - series: 'up{job="sexton",instance="a:8417"}'
        values: 1x120 0x70
    alert_rule_test:
      - {alertname: SextonAgentDown, eval_time: 121m, exp_alerts: []}
      - alertname: SextonAgentDown
        eval_time: 190m
        exp_alerts:
          - exp_labels: {job: sexton, instance: "a:8417", severity: critical}
            exp_annotations:
              summary: The agent at a:8417 cannot be scraped
