ratelimit:
  policies:
    mail: { limit: 10/s, key: global, algorithm: leaky-bucket, max-wait: 30s }
