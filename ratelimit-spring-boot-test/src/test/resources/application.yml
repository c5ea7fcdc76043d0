ratelimit:
  trusted-proxies: none
  retry-jitter: false
  policies:
    per-key: { limit: 10/min, key: api-key, paths: /v1/** }
    payments: { limit: 1/month }
