# promtool test rules deploy/prometheus/rules_test.yml
# Each test has a job or a worker that must raise the alert, and look-alikes that must not.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a worker that stays away, but not one that restarts
    interval: 1m
    input_series:
      - {series: 'up{job="tastedrift", instance="gone"}', values: 1 0x5}
      - {series: 'up{job="tastedrift", instance="restarted"}', values: 1 1 1 0 1 1}
      - {series: 'up{job="other", instance="not ours"}', values: 0x5}
    promql_expr_test:
      - expr: &firing count by (alertname, job, instance, reason) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="TastedriftWorkerDown", job="tastedrift", instance="gone"}', value: 1}

  - name: a worker that says it is stuck
    interval: 1m
    input_series:
      - {series: 'tastedrift_healthy{job="a", instance="stuck"}', values: 1 0 0}
      - {series: 'tastedrift_healthy{job="a", instance="briefly"}', values: 1 1 0}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="TastedriftUnhealthy", job="a", instance="stuck"}', value: 1}

  - name: input and no commits, but neither an idle worker nor a busy one
    interval: 30s
    input_series:
      - {series: 'tastedrift_lag_records{job="a", instance="stalled", partition="0"}', values: 50x20}
      - {series: 'tastedrift_transactions_total{job="a", instance="stalled", outcome="committed"}', values: 9x20}
      - {series: 'tastedrift_transactions_total{job="a", instance="stalled", outcome="aborted"}', values: 0+5x20}
      - {series: 'tastedrift_lag_records{job="a", instance="idle", partition="1"}', values: 0x20}
      - {series: 'tastedrift_transactions_total{job="a", instance="idle", outcome="committed"}', values: 9x20}
      - {series: 'tastedrift_lag_records{job="a", instance="busy", partition="2"}', values: 50x20}
      - {series: 'tastedrift_transactions_total{job="a", instance="busy", outcome="committed"}', values: 0+99x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 2m, exp_samples: []}
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="TastedriftStalled", job="a", instance="stalled"}', value: 1}

  - name: lag that grows, but neither a backfill that drains nor lag of a few seconds
    interval: 1m
    input_series:
      - {series: 'tastedrift_lag_records{job="growing"}', values: 0+1000x30}
      - {series: 'tastedrift_lag_seconds{job="growing"}', values: 0+20x30}
      - {series: 'tastedrift_lag_records{job="draining"}', values: 900000-1000x30}
      - {series: 'tastedrift_lag_seconds{job="draining"}', values: 0+60x30}
      - {series: 'tastedrift_lag_records{job="slight"}', values: 0+10x30}
      - {series: 'tastedrift_lag_seconds{job="slight"}', values: 2x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TastedriftLagGrowing", job="growing"}', value: 1}

  - name: dead letters by reason, also when nothing else arrives
    interval: 1m
    input_series:
      - {series: 'tastedrift_events_total{job="some", outcome="in_order"}', values: 0+1000x20}
      - {series: 'tastedrift_dead_letters_total{job="some", reason="unknown-item"}', values: 0+20x20}
      - {series: 'tastedrift_dead_letters_total{job="some", reason="too-large"}', values: 0+5x20}
      - {series: 'tastedrift_events_total{job="all", outcome="in_order"}', values: 0x20}
      - {series: 'tastedrift_dead_letters_total{job="all", reason="unknown-item"}', values: 0+5x20}
      - {series: 'tastedrift_events_total{job="idle", outcome="in_order"}', values: 0x20}
      - {series: 'tastedrift_dead_letters_total{job="idle", reason="unknown-item"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="TastedriftDeadLetters", job="some", reason="unknown-item"}', value: 1}
          - {labels: '{alertname="TastedriftDeadLetters", job="all", reason="unknown-item"}', value: 1}

  - name: alert rates far from the calibrated one, but not near it or on little traffic
    interval: 1m
    input_series:
      - {series: 'tastedrift_calibrated_alert_ratio{job="noisy"}', values: 0.001x120}
      - {series: 'tastedrift_events_total{job="noisy", outcome="in_order"}', values: 0+10000x120}
      - {series: 'tastedrift_drift_alerts_total{job="noisy"}', values: 0+80x120}
      - {series: 'tastedrift_calibrated_alert_ratio{job="silent"}', values: 0.001x120}
      - {series: 'tastedrift_events_total{job="silent", outcome="in_order"}', values: 0+10000x120}
      - {series: 'tastedrift_drift_alerts_total{job="silent"}', values: 0x120}
      - {series: 'tastedrift_calibrated_alert_ratio{job="sensitive"}', values: 0.01x120}
      - {series: 'tastedrift_events_total{job="sensitive", outcome="in_order"}', values: 0+10000x120}
      - {series: 'tastedrift_drift_alerts_total{job="sensitive"}', values: 0+80x120}
      - {series: 'tastedrift_calibrated_alert_ratio{job="small"}', values: 0.001x120}
      - {series: 'tastedrift_events_total{job="small", outcome="in_order"}', values: 0+10x120}
      - {series: 'tastedrift_drift_alerts_total{job="small"}', values: 0+1x120}
      - {series: 'tastedrift_calibrated_alert_ratio{job="late"}', values: 0.001x120}
      - {series: 'tastedrift_events_total{job="late", outcome="in_order"}', values: 0+10x120}
      - {series: 'tastedrift_events_total{job="late", outcome="late"}', values: 0+10000x120}
      - {series: 'tastedrift_drift_alerts_total{job="late"}', values: 0x120}
    promql_expr_test:
      - expr: *firing
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="TastedriftAlertRateHigh", job="noisy"}', value: 1}
          - {labels: '{alertname="TastedriftAlertRateLow", job="silent"}', value: 1}
