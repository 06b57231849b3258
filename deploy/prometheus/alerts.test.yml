# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: a fail-over in a busy cluster is no alarm
    interval: 1m
    input_series:
      - {series: 'evobook_leader{instance="a"}', values: 1x40 0x49}
      - {series: 'evobook_leader{instance="b"}', values: 0x40 1x49}
      - {series: 'evobook_workers{instance="a"}', values: 9x40 0x49}
      - {series: 'evobook_workers{instance="b"}', values: 0x40 9x49}
      - {series: 'evobook_jobs_queued', values: 500x90}
      - {series: 'evobook_jobs_leased', values: 50x90}
      - {series: 'evobook_ledger_entries', values: 0+100x90}
      - {series: 'evobook_contributors_quarantined', values: 2x90}
      - {series: 'evobook_campaigns{state="failed"}', values: 3x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples: []
  - name: the only coordinator is gone
    interval: 1m
    input_series:
      - {series: 'evobook_leader', values: 1x5 stale}
      - {series: 'up{job="evobook"}', values: 1x5 0x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="EvobookNoLeader"}', value: 1}
          - {labels: '{alertname="EvobookCoordinatorDown"}', value: 1}
  - name: two coordinators keep changing places
    interval: 1m
    input_series:
      - {series: 'evobook_leader{instance="a"}', values: 1 0 1 0 1 0}
      - {series: 'evobook_leader{instance="b"}', values: 0 1 0 1 0 1}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="EvobookLeaderFlapping"}', value: 1}
  - name: nobody works
    interval: 1m
    input_series:
      - {series: 'evobook_leader', values: 1x90}
      - {series: 'evobook_jobs_queued', values: 5x90}
      - {series: 'evobook_workers', values: 0x90}
      - {series: 'evobook_audits_pending', values: 2000x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 61m
        exp_samples:
          - {labels: '{alertname="EvobookNoWorkers"}', value: 1}
          - {labels: '{alertname="EvobookAuditsPilingUp"}', value: 1}
  - name: nobody can take the work
    interval: 1m
    input_series:
      - {series: 'evobook_leader', values: 1x90}
      - {series: 'evobook_jobs_queued', values: 5x90}
      - {series: 'evobook_jobs_leased', values: 0x90}
      - {series: 'evobook_workers', values: 3x90}
      - {series: 'evobook_ledger_entries', values: 7x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 31m
        exp_samples:
          - {labels: '{alertname="EvobookStalled"}', value: 1}
  - name: an audit and a campaign fail
    interval: 1m
    input_series:
      - {series: 'evobook_leader', values: 1x90}
      - {series: 'evobook_contributors_quarantined', values: 0x64 1x9}
      - {series: 'evobook_campaigns{state="failed"}', values: 0x64 1x9}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="EvobookContributorQuarantined"}', value: 1}
          - {labels: '{alertname="EvobookCampaignFailed"}', value: 1}
