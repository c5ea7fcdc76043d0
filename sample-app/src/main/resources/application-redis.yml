# Uses the Redis on localhost:6379, or the one that spring.data.redis.* names.
ratelimit.store: redis
