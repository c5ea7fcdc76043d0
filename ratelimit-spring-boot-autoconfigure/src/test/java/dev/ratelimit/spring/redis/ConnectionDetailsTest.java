package dev.ratelimit.spring.redis;

import dev.ratelimit.testing.RedisProcess;
import org.junit.jupiter.api.Test;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;

/** As Testcontainers and Docker Compose describe their Redis. */
class ConnectionDetailsTest {
    @Test
    void winOverTheProperties() {
        try (RedisProcess redis = RedisProcess.start("--requirepass", "secret")) {
            BootPropertiesTest.application("lettuce", "port=" + redis.port(), "password=outdated")
                    .withBean(DataRedisConnectionDetails.class, () -> new DataRedisConnectionDetails() {
                        @Override
                        public Standalone getStandalone() {
                            return Standalone.of(RedisProcess.HOST, redis.port());
                        }

                        @Override
                        public String getPassword() {
                            return "secret";
                        }
                    })
                    .run(BootPropertiesTest::assertDecidesOnRedis);
        }
    }
}
