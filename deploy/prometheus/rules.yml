groups:
  - name: tastedrift
    rules:
      - alert: TastedriftWorkerDown
        expr: up{job=~"tastedrift.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          action: The last line of its log has the cause. Other workers have taken its partitions.

      - alert: TastedriftUnhealthy
        expr: tastedrift_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is stuck."
          action: Its /health names what it waits for, such as Kafka or the schema registry.

      - alert: TastedriftStalled
        expr: >-
          sum by (job, instance) (tastedrift_lag_records) > 0
          and sum by (job, instance) (rate(tastedrift_transactions_total{outcome="committed"}[2m])) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has input waiting and commits nothing."
          action: Read its log and check the brokers. A restart is safe, and loses nothing.

      - alert: TastedriftLagGrowing
        expr: >-
          deriv(sum by (job) (tastedrift_lag_records)[10m:5s]) > 0
          and max by (job) (tastedrift_lag_seconds) > 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} is over a minute behind, and falling further."
          action: Add workers, up to one a partition. If one partition lags alone, look for a bot.

      - alert: TastedriftDeadLetters
        expr: >-
          sum by (job, reason) (rate(tastedrift_dead_letters_total[5m]))
          / on (job) group_left () (
            sum by (job) (rate(tastedrift_dead_letters_total[5m]))
            + sum by (job) (rate(tastedrift_events_total[5m]))
          ) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the input of {{ $labels.job }} is refused as {{ $labels.reason }}."
          action: See `tastedrift tail dead-letters`, mend the producer or the catalog, then `tastedrift redrive`.

      # Late events are left out, as they never reach the detector.
      - record: job:tastedrift_calibrated_alerts:increase6h
        expr: >-
          sum by (job) (increase(tastedrift_events_total{outcome=~"in_order|out_of_order"}[6h]))
          * max by (job) (tastedrift_calibrated_alert_ratio)

      - record: job:tastedrift_alerts_to_calibrated:ratio6h
        expr: sum by (job) (increase(tastedrift_drift_alerts_total[6h])) / job:tastedrift_calibrated_alerts:increase6h

      # Both rates are judged only once the calibrated rate would have given many alerts.
      - alert: TastedriftAlertRateHigh
        expr: job:tastedrift_alerts_to_calibrated:ratio6h > 5 and job:tastedrift_calibrated_alerts:increase6h > 20
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} raises over five times the calibrated rate of alerts."
          action: Look for renamed topics or a campaign in the explorer. If there is none, `tastedrift fit` a recent log.

      - alert: TastedriftAlertRateLow
        expr: job:tastedrift_alerts_to_calibrated:ratio6h < 0.02 and job:tastedrift_calibrated_alerts:increase6h > 500
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} raises under a fiftieth of the calibrated rate of alerts."
          action: Check that events have topics and that user ids last. A new app without history is quiet at first.
