package dev.ratelimit.redis;

/** How many instances share a shard, as far as this one knows. Any thread may ask. */
interface InstanceCount {
    /** At least 1. */
    int instances();

    /** Whether, at this {@code System.nanoTime()}, the others have had time to count this one, and cannot yet have dropped it. */
    boolean isCountedByAll(long nanos);
}
