package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.data.redis.connection.RedisConnectionFactory;

class KeepJedisTest {
    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(DataRedisAutoConfiguration.class, KeepJedisAutoConfiguration.class));

    @ParameterizedTest
    @CsvSource({
        "ratelimit.enabled=true, Jedis",
        "ratelimit.enabled=false, Jedis",
        "spring.data.redis.client-type=lettuce, Lettuce",
        "spring.data.redis.lettuce.pool.max-active=4, Lettuce",
        "spring.data.redis.masterreplica.nodes=127.0.0.1:1, Lettuce"
    })
    void jedisStaysUnlessASettingAsksForLettuce(String setting, String client) {
        assertUses(client, application.withPropertyValues(setting));
    }

    @Test
    void aBeanThatConfiguresLettuceAsksForIt() {
        assertUses("Lettuce", application.withBean(LettuceClientOptionsBuilderCustomizer.class, () -> options -> {}));
    }

    @Test
    void withoutJedisNothingChanges() {
        assertUses("Lettuce", application.withClassLoader(new FilteredClassLoader("redis.clients.jedis")));
    }

    private static void assertUses(String client, ApplicationContextRunner application) {
        application.run(context -> assertThat(
                        context.getBean(RedisConnectionFactory.class).getClass().getSimpleName())
                .isEqualTo(client + "ConnectionFactory"));
    }
}
