package dev.ratelimit.redis;

/** Opens connections to Redis for a {@link RedisStore}, which holds one for each shard. */
public interface ScriptConnector extends AutoCloseable {
    /**
     * Connects to the server that is now the primary for this key. The store calls it off the request threads, at the
     * start and after every failure, so it may block, but should give up within about 2 s.
     */
    ScriptConnection connect(byte[] key);

    /** Stops whatever this connector started. The store calls it when it closes. */
    @Override
    default void close() {}
}
