package dev.ratelimit.spring.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.RedisStore;
import dev.ratelimit.testing.TestRedis;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

class SpringRedisConnectorsTest {
    private final RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(
            TestRedis.shared().host(), TestRedis.shared().port());

    @Test
    void lettuce() {
        assertDecidesOnRedis(new LettuceConnectionFactory(server));
    }

    @Test
    void jedis() {
        JedisConnectionFactory factory = new JedisConnectionFactory(server);
        factory.afterPropertiesSet();
        assertDecidesOnRedis(factory);
        factory.destroy();
    }

    private static void assertDecidesOnRedis(RedisConnectionFactory factory) {
        try (RedisStore store = RedisStore.builder(SpringRedisConnectors.from(factory))
                .namespace(UUID.randomUUID().toString())
                .timeout(Duration.ofSeconds(5))
                .build()) {
            RateLimiter limiter =
                    RateLimiter.builder(store).policy(Policy.of("p", "1/h")).build();
            assertThat(limiter.tryAcquire("p", "a").allowed()).isTrue();
            assertThat(limiter.tryAcquire("p", "a").allowed()).isFalse();
            assertThat(store.status().degradedDecisions()).isZero();
        }
    }
}
