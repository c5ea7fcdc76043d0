package dev.ratelimit;

/**
 * Keeps callers' usage. Applications pick {@code RedisStore} or {@code MemoryStore}, hand it to a {@link RateLimiter}
 * and close it when they stop; they need not call it.
 */
public interface Store extends Ledger, AutoCloseable {
    StoreStatus status();

    Noticeboard noticeboard();

    @Override
    void close();
}
