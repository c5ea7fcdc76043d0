spring.mvc.async.request-timeout: 10m
ratelimit:
  policies:
    requests: { limit: 20/min, key: user, paths: POST /v1/completions, count: requests }
    tokens: { limit: 12_000/min, key: user, paths: POST /v1/completions }
