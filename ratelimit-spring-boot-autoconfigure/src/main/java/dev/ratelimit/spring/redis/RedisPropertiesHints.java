package dev.ratelimit.spring.redis;

import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;

/** Lets a native image bind {@link RedisProperties}. */
final class RedisPropertiesHints extends BindableRuntimeHintsRegistrar {
    RedisPropertiesHints() {
        super(RedisProperties.class);
    }
}
