# The objective: at most 1% of the requests that meet a policy are refused. Change each 0.01 to set your own.
groups:
  - name: ratelimit
    rules:
      - record: job:ratelimit_rejections:ratio_rate5m
        expr: |
          sum by (job) (rate(ratelimit_requests_total{outcome="rejected"}[5m]))
          / sum by (job) (rate(ratelimit_requests_total[5m]))
      - record: job:ratelimit_rejections:ratio_rate30m
        expr: |
          sum by (job) (rate(ratelimit_requests_total{outcome="rejected"}[30m]))
          / sum by (job) (rate(ratelimit_requests_total[30m]))
      - record: job:ratelimit_rejections:ratio_rate6h
        expr: |
          sum by (job) (rate(ratelimit_requests_total{outcome="rejected"}[6h]))
          / sum by (job) (rate(ratelimit_requests_total[6h]))
      - record: job_policy:ratelimit_rejections:ratio_rate5m
        expr: |
          sum by (job, policy) (rate(ratelimit_decisions_total{outcome="rejected"}[5m]))
          / sum by (job, policy) (rate(ratelimit_decisions_total[5m]))

      # The floor of one refusal a second keeps a few requests on a quiet night from paging anyone.
      - alert: RateLimitRejectionSpike
        expr: |
          job:ratelimit_rejections:ratio_rate5m > 15 * 0.01
          and sum by (job) (rate(ratelimit_requests_total{outcome="rejected"}[5m])) > 1
        for: 5m
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.job }} is refusing {{ $value | humanizePercentage }} of its requests"

      # The short window ends the alert soon after the refusals end.
      - alert: RateLimitObjectiveAtRisk
        expr: |
          job:ratelimit_rejections:ratio_rate6h > 3 * 0.01
          and job:ratelimit_rejections:ratio_rate30m > 3 * 0.01
        for: 1h
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.job }} has refused {{ $value | humanizePercentage }} of its requests over 6 hours"

      - alert: RateLimitStoreDown
        expr: min by (job) (ratelimit_store_up) == 0
        for: 1m
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.job }} cannot reach Redis, so its limits are not exact"

      # Outages that are each too short for the alert above.
      - alert: RateLimitStoreFlapping
        expr: max by (job) (increase(ratelimit_store_outages_total[15m])) > 3
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.job }} keeps losing Redis"
