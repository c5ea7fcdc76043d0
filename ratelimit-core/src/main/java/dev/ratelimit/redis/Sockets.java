package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** At most one connection to each server, opened on first use and again when it has been lost. No method blocks. */
final class Sockets {
    private final Dialer dialer;
    private final Map<RedisURI, CompletableFuture<StatefulRedisConnection<byte[], byte[]>>> sockets = new HashMap<>();
    private boolean closed;

    Sockets(Dialer dialer) {
        this.dialer = dialer;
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
        return sockets.computeIfAbsent(server, dialer::dial);
    }

    synchronized void drop(RedisURI server) {
        var socket = sockets.remove(server);
        if (socket != null) {
            dialer.hangUp(socket);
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
}
