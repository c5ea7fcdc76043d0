ratelimit:
  trusted-proxies: private
  key-secret: ${CARD_HASH_SECRET}
  policies:
    new-accounts: { limit: 3/day, key: ip, paths: POST /accounts, count: successes, algorithm: sliding-log }
    payments: { limit: 5/h, algorithm: sliding-log, on-outage: deny, used-from-java: true }
