ratelimit:
  trusted-proxies: private
  policies:
    login-account: { limit: 5/15m, count: bad-credentials }
    login-address: { limit: 20/15m, count: bad-credentials, key: ip, paths: POST /login }
