package dev.ratelimit.spring.redis;

import dev.ratelimit.redis.ScriptConnector;
import dev.ratelimit.testing.Fleet;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.context.Lifecycle;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Connection factories without a Spring context. */
final class Factories {
    private Factories() {}

    /** Starts the factory, which the fleet stops after its stores. */
    static <F extends RedisConnectionFactory & InitializingBean & Lifecycle> ScriptConnector connector(
            Fleet fleet, F factory) {
        try {
            factory.afterPropertiesSet();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        fleet.<AutoCloseable>own(factory::stop);
        return SpringRedisConnectors.from(factory);
    }
}
