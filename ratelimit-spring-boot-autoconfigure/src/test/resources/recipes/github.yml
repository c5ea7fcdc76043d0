ratelimit:
  trusted-proxies: private
  headers: legacy
  policies:
    core:
      key: user
      paths: /**
      exclude: /search/**
      algorithm: fixed-window
      limit: 5000/h
      plans: { anonymous: 60/h }
    search: { key: user, paths: /search/**, algorithm: fixed-window, limit: 30/min }
