ratelimit:
  policies:
    quota:
      key: claim:tenant
      plan-from: claim:plan
      paths: /v1/**
      exclude: /v1/usage
      refund-on: 5xx
      limit: [5/s, 100/month]
      plans:
        free: [5/s, 100/month]
        pro: [50/s, 100_000/month]
        enterprise: unlimited
    seats: { limit: 600/min, key: claim:tenant+user, paths: /v1/** }
