# For one cluster, whose coordinators are each scraped under the job name "evobook".
# A standby reports no workers and no queue, so the rules take the greatest value.
groups:
  - name: evobook
    rules:
      - alert: EvobookNoLeader
        expr: absent(evobook_leader == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No coordinator accepts results. Check their logs, the disk and the database.
      - alert: EvobookCoordinatorDown
        expr: up{job="evobook"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or cannot read its store."
      - alert: EvobookLeaderFlapping
        expr: max(changes(evobook_leader[15m])) > 4
        labels: {severity: warning}
        annotations:
          summary: The lead keeps changing hands. The database may be slow or hard to reach.
      - alert: EvobookNoWorkers
        expr: max(evobook_jobs_queued) > 0 and max(evobook_workers) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Jobs are queued, and no worker is online.
      - alert: EvobookStalled
        expr: >
          max(evobook_jobs_queued) + max(evobook_jobs_leased) > 0 and max(evobook_workers) > 0
          and max(changes(evobook_ledger_entries[10m])) == 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Workers are online and no result arrives. `evobook campaign show` says what it waits for.
      - alert: EvobookAuditsPilingUp
        expr: max(evobook_audits_pending) > 1000
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Results wait for a replay. Add a trusted worker.
      - alert: EvobookContributorQuarantined
        expr: max(evobook_contributors_quarantined) > max(evobook_contributors_quarantined offset 1h)
        labels: {severity: info}
        annotations:
          summary: A contributor has failed an audit. See `evobook contributor list`.
      - alert: EvobookCampaignFailed
        expr: max(evobook_campaigns{state="failed"}) > max(evobook_campaigns{state="failed"} offset 1h)
        labels: {severity: info}
        annotations:
          summary: A campaign has failed. See `evobook campaign list`.
