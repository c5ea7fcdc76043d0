package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.TestRedis;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.CacheManagerCustomizer;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;

class CacheCheckTest {
    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    RateLimitAutoConfiguration.class, DataRedisAutoConfiguration.class, CacheAutoConfiguration.class))
            .withUserConfiguration(Caching.class)
            .withPropertyValues(
                    "ratelimit.store=memory",
                    "spring.data.redis.host=" + TestRedis.shared().host(),
                    "spring.data.redis.port=" + TestRedis.shared().port());

    @EnableCaching
    static class Caching {}

    @ParameterizedTest
    @ValueSource(strings = {"ratelimit.store=memory", "ratelimit.enabled=false"})
    void cachesThatLandOnRedisUnaskedStopStartUp(String setting) {
        runner.withPropertyValues(setting)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("spring.cache.type", "Set it to redis", "caffeine or simple"));
    }

    @ParameterizedTest
    @CsvSource({
        "spring.cache.type=caffeine,          CaffeineCacheManager",
        "spring.cache.type=simple,            ConcurrentMapCacheManager",
        "spring.cache.type=redis,             RedisCacheManager",
        "spring.cache.redis.time-to-live=10m, RedisCacheManager"
    })
    void aSettingDecides(String setting, String manager) {
        assertManager(runner.withPropertyValues(setting), manager);
    }

    @ParameterizedTest
    @ValueSource(classes = {Defaults.class, BuilderCustomizer.class, ManagerCustomizer.class, OwnManager.class})
    void aBeanForRedisCachingAsksForIt(Class<?> configuration) {
        assertManager(runner.withUserConfiguration(configuration), "RedisCacheManager");
    }

    @Test
    void aProviderThatBootRanksHigherStays() {
        assertManager(runner.withBean(Cache.class, () -> new ConcurrentMapCache("own")), "SimpleCacheManager");
    }

    private static void assertManager(ApplicationContextRunner application, String type) {
        application.run(context -> assertThat(
                        context.getBean(CacheManager.class).getClass().getSimpleName())
                .isEqualTo(type));
    }

    static class Defaults {
        @Bean
        RedisCacheConfiguration defaults() {
            return RedisCacheConfiguration.defaultCacheConfig();
        }
    }

    static class BuilderCustomizer {
        @Bean
        RedisCacheManagerBuilderCustomizer customizer() {
            return builder -> builder.enableStatistics();
        }
    }

    static class ManagerCustomizer {
        @Bean
        CacheManagerCustomizer<RedisCacheManager> customizer() {
            return manager -> manager.setTransactionAware(true);
        }
    }

    static class OwnManager {
        @Bean
        CacheManager cacheManager(RedisConnectionFactory factory) {
            return RedisCacheManager.create(factory);
        }
    }
}
