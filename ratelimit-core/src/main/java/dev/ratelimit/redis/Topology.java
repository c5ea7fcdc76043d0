package dev.ratelimit.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.StoreUnavailableException;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisURI;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Knows how to find the server that takes a key's writes. */
interface Topology {
    CompletableFuture<RedisURI> primaryFor(byte[] key);

    /** The server at an address that a MOVED or ASK from another gave, or null if redirects are not followed. */
    default @Nullable RedisURI redirect(RedisURI from, String address) {
        return null;
    }

    /** Whether a replaced primary goes on taking writes, so that only asking again reveals the change. */
    default boolean needsWatching() {
        return false;
    }

    static Topology single(RedisURI server) {
        return key -> CompletableFuture.completedFuture(server);
    }

    static Topology primaryAmong(List<RedisURI> servers, Poll poll) {
        return key -> poll.ask(
                servers,
                (server, redis) -> redis.role().thenApply(role -> {
                    if (!text(role.get(0)).equals("master")) {
                        throw new StoreUnavailableException(Sockets.address(server) + " is not a primary", null);
                    }
                    return server;
                }));
    }

    /** The server itself, or its primary if it is a replica. One that does not allow ROLE is taken for the primary. */
    static Topology primaryOf(RedisURI node, Poll poll) {
        return key -> poll.ask(
                List.of(node),
                (server, redis) -> redis.role()
                        .thenApply(role -> text(role.get(0)).equals("slave")
                                ? like(server, text(role.get(1)), Integer.parseInt(text(role.get(2))))
                                : server)
                        .exceptionallyCompose(failure -> failure.getCause() instanceof RedisCommandExecutionException
                                ? CompletableFuture.completedFuture(server)
                                : CompletableFuture.failedFuture(failure)));
    }

    /** Another server, with the model's credentials, TLS and database. */
    static RedisURI like(RedisURI model, String host, int port) {
        return RedisURI.builder(model).withHost(host).withPort(port).build();
    }

    /** A string in one of Lettuce's untyped replies. */
    static String text(@Nullable Object reply) {
        return reply instanceof byte[] bytes ? new String(bytes, UTF_8) : reply == null ? "" : reply.toString();
    }
}
