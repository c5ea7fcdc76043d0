ratelimit:
  policies:
    search: { limit: 100/min, key: api-key }
