package dev.ratelimit.spring.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.RedisProcess;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** As Testcontainers and Docker Compose describe their Redis. */
class ConnectionDetailsTest {
    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void withNoSettingAndNoFactoryTheLogNamesTheDependency(CapturedOutput log) {
        ApplicationContextRunner bare = new ApplicationContextRunner();
        bare.withPropertyValues("spring.data.redis.host=localhost")
                .run(context -> ApplicationRedis.connector(context).close());
        assertThat(log).doesNotContain("Docker Compose");

        bare.run(context -> ApplicationRedis.connector(context).close());
        assertThat(log).contains("localhost:6379", "Docker Compose", "spring-boot-starter-data-redis");
    }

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
