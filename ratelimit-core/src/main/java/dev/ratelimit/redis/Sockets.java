package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** At most one connection to each server, opened on first use and again when it has been lost. No method blocks. */
final class Sockets {
    private final RedisClient client;
    private final Supplier<Duration> handshakeTimeout;
    private final Map<RedisURI, CompletableFuture<StatefulRedisConnection<byte[], byte[]>>> sockets = new HashMap<>();
    private boolean closed;

    Sockets(RedisClient client, Supplier<Duration> handshakeTimeout) {
        this.handshakeTimeout = handshakeTimeout;
        this.client = client;
    }

    synchronized CompletableFuture<StatefulRedisConnection<byte[], byte[]>> to(RedisURI server) {
        if (closed) {
            return CompletableFuture.failedFuture(new StoreUnavailableException("the connection was closed", null));
        }
        var known = sockets.get(server);
        if (known != null
                && known.isDone()
                && (known.isCompletedExceptionally() || !known.join().isOpen())) {
            drop(server);
        }
        return sockets.computeIfAbsent(server, this::open);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // One that never opened has nothing to close.
    synchronized void drop(RedisURI server) {
        var socket = sockets.remove(server);
        if (socket != null) {
            socket.thenAccept(StatefulRedisConnection::closeAsync);
        }
    }

    synchronized void keepOnly(Collection<RedisURI> servers) {
        List.copyOf(sockets.keySet()).stream()
                .filter(server -> !servers.contains(server))
                .forEach(this::drop);
    }

    synchronized void close() {
        closed = true;
        keepOnly(List.of());
    }

    /** Without the credentials that a URI can hold. */
    static String address(RedisURI server) {
        return server.getHost() + ":" + server.getPort();
    }

    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> open(RedisURI server) {
        RedisURI impatient =
                RedisURI.builder(server).withTimeout(handshakeTimeout.get()).build();
        return client.connectAsync(ByteArrayCodec.INSTANCE, impatient).toCompletableFuture();
    }
}
