package dev.ratelimit.redis;

/** How many instances share a shard, as far as this one knows. Any thread may ask. */
interface InstanceCount {
    /** At least 1. */
    int instances();

    /** Whether by this {@code nanoTime} the others have counted this instance, and cannot yet have dropped it. */
    boolean isCountedByAll(long nanos);
}
