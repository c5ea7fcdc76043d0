package dev.ratelimit.spring.autoconfigure;

import org.springframework.context.SmartLifecycle;

/**
 * Work that is done in {@link #start} and leaves nothing running. A lifecycle starts after annotations and beans have
 * added their policies, and in a low phase before the first request.
 */
interface StartUpStep extends SmartLifecycle {
    @Override
    default void stop() {}

    @Override
    default boolean isRunning() {
        return false;
    }
}
