package dev.ratelimit.upgrade;

import java.time.Clock;
import java.time.Duration;
import java.util.List;

/** An application instance of either release, in types that both class loaders share. */
public interface Instance extends AutoCloseable {
    /** With no clock, time is Redis's. */
    record Settings(String redisUri, String namespace, int shards, String keySecret, Clock clock) {}

    record Answer(boolean allowed, long remaining, Duration retryAfter, Duration resetAfter, boolean banned) {}

    Answer acquire(String policy, String caller, long cost);

    /** Makes an attempt that fails. */
    Answer fail(String policy, String caller);

    Answer peek(String policy, String caller);

    /** The limits that apply to a caller on a plan, or on none. */
    List<String> limits(String policy, String caller, String plan);

    /** Overrides the limit of a caller, or with none the policy's. Returns the override's id. */
    String setLimit(String policy, String caller, String limits, Duration duration);

    String setMode(String policy, String mode);

    String mode(String policy);

    boolean remove(String id);

    List<String> overrideIds();

    int instances();

    long outages();

    @Override
    void close();
}
