rule_files: [ratelimit-rules.yml]
evaluation_interval: 1m

tests:
  - name: a spike on one of two instances pages after five minutes, and stops when it ends
    interval: 1m
    input_series:
      - { series: 'ratelimit_requests_total{job="api",instance="a",outcome="allowed"}', values: 0+300x60 }
      - { series: 'ratelimit_requests_total{job="api",instance="a",outcome="rejected"}', values: 0x10 400+400x19 8000x29 }
      - { series: 'ratelimit_requests_total{job="api",instance="b",outcome="allowed"}', values: 0+300x60 }
    alert_rule_test:
      - { eval_time: 15m, alertname: RateLimitRejectionSpike, exp_alerts: [] }
      - eval_time: 20m
        alertname: RateLimitRejectionSpike
        exp_alerts:
          - exp_labels: { job: api, severity: page }
            exp_annotations: { summary: api is refusing 40% of its requests }
      - { eval_time: 36m, alertname: RateLimitRejectionSpike, exp_alerts: [] }

  - name: neither a few refusals on a quiet service nor shadow refusals page
    interval: 1m
    input_series:
      - { series: 'ratelimit_requests_total{job="quiet",outcome="allowed"}', values: 0+5x30 }
      - { series: 'ratelimit_requests_total{job="quiet",outcome="rejected"}', values: 0+5x30 }
      - { series: 'ratelimit_requests_total{job="trial",outcome="shadow_rejected"}', values: 0+6000x30 }
      - { series: 'ratelimit_requests_total{job="trial",outcome="rejected"}', values: 0x30 }
    alert_rule_test:
      - { eval_time: 30m, alertname: RateLimitRejectionSpike, exp_alerts: [] }

  - name: a steady 5% opens a ticket without paging, and 2% does neither
    interval: 1m
    input_series:
      - { series: 'ratelimit_requests_total{job="api",outcome="allowed"}', values: 0+9500x120 }
      - { series: 'ratelimit_requests_total{job="api",outcome="rejected"}', values: 0+500x120 }
      - { series: 'ratelimit_requests_total{job="web",outcome="allowed"}', values: 0+9800x120 }
      - { series: 'ratelimit_requests_total{job="web",outcome="rejected"}', values: 0+200x120 }
    alert_rule_test:
      - { eval_time: 2h, alertname: RateLimitRejectionSpike, exp_alerts: [] }
      - eval_time: 2h
        alertname: RateLimitObjectiveAtRisk
        exp_alerts:
          - exp_labels: { job: api, severity: ticket }
            exp_annotations: { summary: api has refused 5% of its requests over 6 hours }

  - name: each policy has its own rate
    interval: 1m
    input_series:
      - { series: 'ratelimit_decisions_total{job="api",policy="login",outcome="allowed"}', values: 0+180x10 }
      - { series: 'ratelimit_decisions_total{job="api",policy="login",outcome="rejected"}', values: 0+60x10 }
      - { series: 'ratelimit_decisions_total{job="api",policy="global",outcome="allowed"}', values: 0+240x10 }
      - { series: 'ratelimit_decisions_total{job="api",policy="global",outcome="rejected"}', values: 0x10 }
    promql_expr_test:
      - expr: job_policy:ratelimit_rejections:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - { labels: 'job_policy:ratelimit_rejections:ratio_rate5m{job="api",policy="login"}', value: 0.25 }
          - { labels: 'job_policy:ratelimit_rejections:ratio_rate5m{job="api",policy="global"}', value: 0 }

  - name: an outage on one instance pages after a minute
    interval: 1m
    input_series:
      - { series: 'ratelimit_store_up{job="api",instance="a"}', values: 1 1 1 1 1 1 }
      - { series: 'ratelimit_store_up{job="api",instance="b"}', values: 1 1 0 0 0 1 }
    alert_rule_test:
      - { eval_time: 2m, alertname: RateLimitStoreDown, exp_alerts: [] }
      - eval_time: 3m
        alertname: RateLimitStoreDown
        exp_alerts:
          - exp_labels: { job: api, severity: page }
            exp_annotations: { summary: "api cannot reach Redis, so its limits are not exact" }
      - { eval_time: 5m, alertname: RateLimitStoreDown, exp_alerts: [] }

  - name: repeated short outages open a ticket, and one does not
    interval: 1m
    input_series:
      - { series: 'ratelimit_store_outages_total{job="api"}', values: 0+1x20 }
      - { series: 'ratelimit_store_outages_total{job="web"}', values: 0x10 1x9 }
    alert_rule_test:
      - eval_time: 20m
        alertname: RateLimitStoreFlapping
        exp_alerts:
          - exp_labels: { job: api, severity: ticket }
            exp_annotations: { summary: api keeps losing Redis }
