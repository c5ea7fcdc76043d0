package dev.ratelimit.spring.autoconfigure;

import static dev.ratelimit.spring.policy.InvalidSettingException.reading;

import dev.ratelimit.memory.MemoryCap;
import dev.ratelimit.redis.CallListener;
import dev.ratelimit.redis.RedisStore;
import dev.ratelimit.redis.ScriptConnector;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.redis.ApplicationRedis;
import dev.ratelimit.text.Durations;
import dev.ratelimit.text.Names;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import org.springframework.util.StringUtils;

/** Builds the Redis store on the application's {@link ScriptConnector}, or else on its Redis. */
final class RedisStores {
    static final String UNNAMED = "application";

    private RedisStores() {}

    static Optional<String> namespace(RateLimitProperties properties, ApplicationContext context) {
        return Stream.of(properties.namespace(), context.getEnvironment().getProperty("spring.application.name"))
                .filter(StringUtils::hasText)
                .findFirst();
    }

    static RedisStore create(RateLimitProperties properties, MemoryCap memoryCap, ApplicationContext context) {
        RateLimitProperties.Redis redis = properties.redis();
        Duration timeout = reading("ratelimit.redis.timeout", () -> Durations.parse(redis.timeout()));
        String namespace = namespace(properties, context).orElse(UNNAMED);
        RedisStore.Builder store = RedisStore.builder(context.getBeanProvider(ScriptConnector.class)
                        .getIfAvailable(() -> ApplicationRedis.connector(context)))
                .memoryCap(memoryCap);
        set("namespace", namespace, () -> store.namespace(namespace.strip()));
        set("redis.timeout", redis.timeout(), () -> store.timeout(timeout));
        set("redis.shards", redis.shards(), () -> store.shards(redis.shards()));
        if (redis.clock() == RateLimitProperties.ClockSource.CLIENT) {
            store.clientClock(RateLimitAutoConfiguration.clock(properties, context));
        }
        context.getBeanProvider(CallListener.class).orderedStream().forEach(store::callListener);
        return store.buildUnstarted();
    }

    private static void set(String setting, Object value, Runnable setter) {
        try {
            setter.run();
        } catch (IllegalArgumentException e) {
            throw new InvalidSettingException(
                    "ratelimit." + setting, Names.quote(value.toString()) + " cannot apply: " + e.getMessage());
        }
    }
}
