ratelimit:
  trusted-proxies: private
  policies:
    per-address: { limit: 2000/s, key: ip, paths: /v1/**, count: requests }
    quota:
      key: bean:customer
      paths: /v1/**
      limit: [5/s, 100/month]
      plans:
        free: [5/s, 100/month]
        pro: [50/s, 1_000_000/month]
        enterprise: unlimited
