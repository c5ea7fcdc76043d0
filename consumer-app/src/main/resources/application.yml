# On Kubernetes, Boot has the server read forwarded headers, which each server does in its own way.
spring.main.cloud-platform: kubernetes
spring.security.user: { name: ada, password: secret }
management.endpoints.web.exposure.include: health, metrics, ratelimit
management.server: { address: 127.0.0.1, port: 0 }
server: { address: 127.0.0.1, port: 0 }

ratelimit:
  trusted-proxies: private
  # A busy machine is no outage.
  redis.timeout: 20s
  policies:
    shared: { limit: 100/h, key: global, algorithm: sliding-log }
    codes: { limit: 2/h, key: "param:account", paths: POST /code, count: failures }
    routed: { limit: 2/h, key: "param:account", paths: POST /routed/echo }
