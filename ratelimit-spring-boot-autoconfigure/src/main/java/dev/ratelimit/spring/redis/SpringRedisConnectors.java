package dev.ratelimit.spring.redis;

import dev.ratelimit.redis.ScriptConnector;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Connects a {@link dev.ratelimit.redis.RedisStore} to the Redis that the application uses. */
public final class SpringRedisConnectors {
    /** By name, since Lettuce may be absent. A subclass or proxy could lead to another Redis than its settings say. */
    private static final String LETTUCE_FACTORY =
            "org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory";

    private SpringRedisConnectors() {}

    /**
     * For Lettuce, a client of the store's own with the factory's settings. For any other factory, its scripting
     * commands on a thread of the store's own. The factory is never changed.
     */
    public static ScriptConnector from(RedisConnectionFactory factory) {
        return factory.getClass().getName().equals(LETTUCE_FACTORY)
                ? LettuceSettings.connectorFor(factory)
                : new FactoryConnector(factory);
    }
}
