package dev.ratelimit.redis;

import java.util.concurrent.CompletableFuture;

/** Opens connections to Redis for a {@link RedisStore}, which holds one for each shard. */
public interface ScriptConnector extends AutoCloseable {
    /**
     * Connects to the server that is now the primary for this key. The store calls it off the request threads, at the
     * start and after every failure, so it may block, but should give up within about 2 s.
     */
    ScriptConnection connect(byte[] key);

    /**
     * Completes once the threads that read this connector's replies have had a turn. The store judges Redis's silence
     * only then, so that a reply which has arrived but is not yet read is not missed.
     */
    default CompletableFuture<Void> afterReading() {
        return CompletableFuture.completedFuture(null);
    }

    /** Changes whenever a server answers a step of a handshake, so that a distant one is not taken for silent. */
    default long handshakeProgress() {
        return 0;
    }

    /** Stops whatever this connector started. The store calls it when it closes. */
    @Override
    default void close() {}
}
