package dev.ratelimit.spring.redis;

import dev.ratelimit.redis.ScriptConnector;
import dev.ratelimit.spring.policy.InvalidSettingException;
import java.util.stream.Collectors;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Finds the application's Redis: by its connection factory if it has one, and otherwise by its properties.
 */
public final class ApplicationRedis {
    private static final String FACTORY = "org.springframework.data.redis.connection.RedisConnectionFactory";

    /** Boot 3.5 makes one for a service connection even where there is no Spring Data Redis to read it. */
    private static final String CONNECTION_DETAILS =
            "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails";

    private static final String REMEDY = "add the dependency org.springframework.boot:spring-boot-starter-data-redis";

    private ApplicationRedis() {}

    public static ScriptConnector connector(ApplicationContext context) {
        if (hasBean(FACTORY, context)) {
            return SpringData.connector(context);
        }
        if (hasBean(CONNECTION_DETAILS, context)) {
            throw new InvalidSettingException(
                    "RedisConnectionDetails", "a service connection needs Spring Data Redis; " + REMEDY);
        }
        if (!ClassUtils.isPresent("io.lettuce.core.RedisClient", context.getClassLoader())) {
            throw new InvalidSettingException(
                    "ratelimit.store",
                    "'redis' needs Lettuce or a RedisConnectionFactory bean, and there is neither; " + REMEDY
                            + ", or set ratelimit.store=memory for a single instance");
        }
        RedisProperties properties = bind(Binder.get(context.getEnvironment()));
        return InvalidSettingException.reading(
                RedisProperties.PREFIX, () -> properties.connector(() -> context.getBean(SslBundles.class)));
    }

    @SuppressWarnings("UnusedException") // The cause would have Boot print the values.
    private static RedisProperties bind(Binder binder) {
        try {
            return binder.bind(
                            RedisProperties.PREFIX,
                            Bindable.of(RedisProperties.class),
                            new NoUnboundElementsBindHandler(BindHandler.DEFAULT))
                    .orElseGet(() -> defaults(binder));
        } catch (BindException e) {
            if (e.getCause() instanceof UnboundConfigurationPropertiesException unbound) {
                throw new InvalidSettingException(
                        unbound.getUnboundProperties().stream()
                                .map(property -> property.getName().toString())
                                .collect(Collectors.joining(", ")),
                        "only Spring Data Redis reads this; " + REMEDY + ", or remove the setting");
            }
            throw e;
        }
    }

    /** Without Spring Data Redis, Boot 4 passes over the Redis that Docker Compose starts, and says nothing. */
    private static RedisProperties defaults(Binder binder) {
        LogFactory.getLog(ApplicationRedis.class)
                .warn("The rate limiter uses Redis at localhost:6379, since spring.data.redis.host is not set. For the"
                        + " Redis that Docker Compose starts, " + REMEDY);
        return binder.bindOrCreate(RedisProperties.PREFIX, RedisProperties.class);
    }

    private static boolean hasBean(String type, ApplicationContext context) {
        ClassLoader loader = context.getClassLoader();
        return ClassUtils.isPresent(type, loader)
                && context.getBeanProvider(ClassUtils.resolveClassName(type, loader)).stream()
                        .findAny()
                        .isPresent();
    }

    /** Apart, so that it is loaded only where Spring Data Redis is. */
    private static final class SpringData {
        static ScriptConnector connector(ApplicationContext context) {
            return SpringRedisConnectors.from(context.getBean(RedisConnectionFactory.class));
        }
    }
}
