package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.TestRedis;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.CacheManagerCustomizer;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;

@ExtendWith(OutputCaptureExtension.class)
class CacheDefaultTest {
    private static final String WARNING = "caches stay in memory";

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
    @CsvSource({
        "ratelimit.store=redis,               CaffeineCacheManager,      true",
        "ratelimit.enabled=false,             CaffeineCacheManager,      true",
        "spring.cache.type=caffeine,          CaffeineCacheManager,      false",
        "spring.cache.type=simple,            ConcurrentMapCacheManager, false",
        "spring.cache.type=redis,             RedisCacheManager,         false",
        "spring.cache.redis.time-to-live=10m, RedisCacheManager,         false"
    })
    void cachesStayInMemoryUnlessASettingAsksForRedis(
            String setting, String manager, boolean warns, CapturedOutput log) {
        assertManager(runner.withPropertyValues(setting), manager);
        assertThat(log.getAll().contains(WARNING)).isEqualTo(warns);
    }

    @ParameterizedTest
    @ValueSource(classes = {Defaults.class, BuilderCustomizer.class, ManagerCustomizer.class, OwnManager.class})
    void aBeanForRedisCachingAsksForIt(Class<?> configuration, CapturedOutput log) {
        assertManager(runner.withUserConfiguration(configuration), "RedisCacheManager");
        assertThat(log.getAll()).doesNotContain(WARNING);
    }

    @Test
    void aProviderThatBootRanksHigherStays() {
        assertManager(runner.withBean(Cache.class, () -> new ConcurrentMapCache("own")), "SimpleCacheManager");
    }

    @Test
    void bootsSettingsApplyToTheCachesInMemory() {
        runner.withPropertyValues("spring.cache.cache-names=prices", "spring.cache.caffeine.spec=maximumSize=7")
                .run(context -> {
                    CacheManager manager = context.getBean(CacheManager.class);
                    var prices = (com.github.benmanes.caffeine.cache.Cache<?, ?>)
                            manager.getCache("prices").getNativeCache();

                    assertThat(manager.getCache("other")).isNull();
                    assertThat(prices.policy().eviction().orElseThrow().getMaximum())
                            .isEqualTo(7);
                });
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
