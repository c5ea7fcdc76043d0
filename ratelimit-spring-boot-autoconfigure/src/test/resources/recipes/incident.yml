ratelimit:
  policies:
    exports: { limit: 10/h, key: user, paths: /exports/**, ban: 1h, mode: shadow }
management:
  endpoints.web.exposure.include: ratelimit
  endpoint.ratelimit.access: unrestricted
