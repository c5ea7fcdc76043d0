ratelimit.enabled: false
