ratelimit:
  store: memory
  trusted-proxies: none
  policies:
    per-key: { limit: 60/min, key: api-key, paths: /v1/** }
    # Anyone can make up another key, so each address has a limit too.
    per-ip: { limit: 6000/min, key: ip, paths: /**, count: requests }
    global: { limit: 20000/s, key: global, paths: /** }
    # Holds each export until its turn, and refuses only when that is over 3 s away.
    export: { limit: 2/s, key: api-key, algorithm: leaky-bucket, max-wait: 3s }
    reports:
      limit: 3/day
      key: bean:customers
      algorithm: fixed-window
      plans: { pro: 1000/month, enterprise: unlimited }
    # Paces the calls that the sample makes to its own stand-in for a partner's API.
    sms-gateway: { limit: 5/s, urls: "http://127.0.0.1:*/gateway/**" }
    # Only wrong passwords count, and a sixth try starts a ban.
    login: { limit: 5/15m, key: ip, paths: POST /login, algorithm: sliding-log, count: bad-credentials, ban: 30m }
    # Only accounts that were made count.
    signup: { limit: 3/day, key: ip, paths: POST /signup, algorithm: sliding-log, count: successes }

# Saying so stops springdoc from warning that its pages are public.
springdoc: { api-docs.enabled: true, swagger-ui.enabled: true }

spring:
  application.name: sample
  mvc.problemdetails.enabled: true

# The sample has no login in front of Actuator, so it listens on this machine alone.
server.address: 127.0.0.1

management.endpoints.web.exposure.include: health, prometheus, ratelimit
management.endpoint.ratelimit.show-callers: always
management.endpoint.health.show-details: always
# Only the limiter uses Redis here, and it outlasts an outage, so Redis must not take the application's health down.
management.health.redis.enabled: false
