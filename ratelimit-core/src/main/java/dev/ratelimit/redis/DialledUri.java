package dev.ratelimit.redis;

import io.lettuce.core.RedisURI;
import java.time.Duration;

/**
 * A server's address as Lettuce is given it. Lettuce 7 prints the URI twice while it connects, and fetches the
 * credentials each time only to mask them, so a token provider that takes 3 s would make a connection take 9.
 */
final class DialledUri extends RedisURI {
    DialledUri(RedisURI server, Duration timeout) {
        if (server.getSocket() == null) {
            setHost(server.getHost());
            setPort(server.getPort());
        } else {
            setSocket(server.getSocket());
        }
        applySsl(server);
        applyAuthentication(server);
        setDatabase(server.getDatabase());
        setClientName(server.getClientName());
        setTimeout(timeout);
    }

    @Override
    public String toString() {
        return getSocket() == null ? Sockets.address(this) : getSocket();
    }
}
