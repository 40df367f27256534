# Prometheus rules. Each alert has a section in docs/runbooks.md.
# They expect the scrape jobs lumbung-app, lumbung-admin and lumbung-worker.
groups:
  - name: lumbung-money
    rules:
      - alert: BooksCheckFailed
        expr: max by (check) (lumbung_check_findings) > 0
        labels: {severity: page}
        annotations: {summary: "The check {{ $labels.check }} has {{ $value }} findings."}
      - alert: BooksNotChecked
        expr: min(lumbung_check_age_seconds) > 26 * 3600
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: "No check of the books has finished for over a day."}
      - alert: IntakeClosed
        expr: min(lumbung_intake_open) == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "Top-ups and savings sales are refused. lumbung_intake_closed gives the reasons."}
      - alert: CashNotRead
        expr: min by (account) (lumbung_cash_reading_age_seconds) > 600
        for: 2m
        labels: {severity: page}
        annotations: {summary: "The balance of {{ $labels.account }} has not been read for 10 minutes."}
      - alert: CashNotCounted
        expr: min by (account) (lumbung_uncounted_cash_coin) > 0
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "{{ $value }} COIN of the cash booked at {{ $labels.account }} does not count."}
      - alert: HeldMoneyRising
        expr: >-
          max by (bound) (lumbung_held_bound_coin{figure="coming"})
          > max by (bound) (lumbung_held_bound_coin{figure="limit"}) / 2
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Held money is over half way to closing intake: {{ $labels.bound }}."}
      - alert: HeldMoneyNotCounted
        expr: min(lumbung_held_count_age_seconds) > 600
        labels: {severity: page}
        annotations: {summary: "Held money has not been counted for 10 minutes. Intake closes after an hour."}
      - alert: ProofOverdue
        expr: min(lumbung_proof_age_seconds) > 26 * 3600
        for: 30m
        labels: {severity: page}
        annotations: {summary: "No proof of what is owed was published for over a day, and holders can see that."}
      - alert: PayoutsOnHold
        expr: max(lumbung_payouts_on_hold) == 1
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Payouts wait for the books to agree with the provider."}
      - alert: PayoutsWaiting
        expr: max by (reason) (lumbung_payouts_waiting) > 0
        for: 10m
        labels: {severity: page}
        annotations: {summary: "{{ $value }} payouts are waiting for {{ $labels.reason }}."}
      - alert: PaymentsToResolve
        expr: max by (queue) (lumbung_payments_to_resolve) > 0
        for: 4h
        labels: {severity: ticket}
        annotations: {summary: "{{ $value }} payments are in the {{ $labels.queue }} queue."}
      - alert: ReviewsOverdue
        expr: max by (queue) (lumbung_overdue_reviews) > 0
        labels: {severity: ticket}
        annotations: {summary: "{{ $value }} {{ $labels.queue }} reviews have waited for over a day."}
      - alert: SettlementsLate
        expr: max by (kind) (lumbung_overdue_seconds) > 900
        for: 5m
        labels: {severity: page}
        annotations: {summary: "A {{ $labels.kind }} fell due over 15 minutes ago and is unpaid."}

  - name: lumbung-processes
    rules:
      - alert: OutboxLagging
        # The bulk lane is paced, and may be days behind by design.
        expr: >-
          max by (lane) (lumbung_outbox_lag_seconds{lane="URGENT"}) > 30
          or max by (lane) (lumbung_outbox_lag_seconds{lane="STANDARD"}) > 600
        for: 1m
        labels: {severity: page}
        annotations: {summary: "Temporal is not taking the {{ $labels.lane }} lane's messages."}
      - alert: WorkflowsStuck
        expr: max by (cause) (lumbung_stuck_workflows) > 0
        for: 10m
        labels: {severity: page}
        annotations: {summary: "{{ $value }} workflows are stuck: {{ $labels.cause }}."}
      - alert: ActivityNeverSucceeds
        expr: >-
          sum by (activity) (increase(lumbung_activity_seconds_count{outcome="failed"}[10m])) > 0
          unless sum by (activity) (increase(lumbung_activity_seconds_count{outcome="done"}[10m])) > 0
        for: 15m
        labels: {severity: page}
        annotations: {summary: "Every attempt of {{ $labels.activity }} fails."}
      - alert: WorkflowsNotWatched
        expr: time() - max(lumbung_workflows_watched_timestamp_seconds) > 600
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "No worker can list failing workflows, so WorkflowsStuck may stay silent."}
      - alert: RequestsFailing
        expr: >-
          sum by (job) (rate(lumbung_request_seconds_count{status=~"5..", route!="/readyz"}[5m]))
          / sum by (job) (rate(lumbung_request_seconds_count[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Over 1% of the requests to {{ $labels.job }} fail."}
      - alert: ProcessDown
        expr: >-
          absent(up{job="lumbung-app"} == 1)
          or absent(up{job="lumbung-admin"} == 1)
          or absent(up{job="lumbung-worker"} == 1)
          or absent(lumbung_intake_open)
        for: 2m
        labels: {severity: page}
        annotations: {summary: "A process has no replica that answers, or the treasury's metrics are missing."}
