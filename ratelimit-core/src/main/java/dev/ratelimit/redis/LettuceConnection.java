package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.async.RedisAsyncCommands;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A connection to one key's primary, which moves on when a redirect or the sentinels name another. */
final class LettuceConnection implements ScriptConnection {
    private static final Pattern REDIRECT = Pattern.compile("(MOVED|ASK) \\d+ (\\S+)");
    private static final int MAX_REDIRECTS = 4;
    private static final long WATCH_MILLIS = 1000;

    private record Server(RedisURI uri, RedisAsyncCommands<byte[], byte[]> commands) {}

    private interface Call extends Function<RedisAsyncCommands<byte[], byte[]>, CompletionStage<byte[]>> {}

    private final Sockets sockets;
    private final Topology topology;
    private final byte[] key;
    private volatile @Nullable Server primary;
    private volatile @Nullable RedisURI lastNamed;
    private volatile @Nullable Future<?> watching;

    LettuceConnection(Sockets sockets, Topology topology, byte[] key) {
        this.sockets = sockets;
        this.topology = topology;
        this.key = key;
    }

    /** Finds the primary and sends all later calls there. */
    CompletableFuture<Void> open() {
        return topology.primaryFor(key).thenCompose(uri -> {
            lastNamed = uri;
            // A former primary that answers at last must not take over from the one that was named since.
            return reach(uri)
                    .thenAccept(server -> primary = uri.equals(lastNamed) || primary == null ? server : primary);
        });
    }

    /** A look that fails changes nothing: the primary may well be up while its sentinels are not. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void watch(ScheduledExecutorService timer) {
        if (topology.needsWatching()) {
            watching = timer.scheduleWithFixedDelay(this::open, WATCH_MILLIS, WATCH_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    @Override
    public CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument) {
        return send(redis -> redis.evalsha(sha1, ScriptOutputType.VALUE, keys, argument));
    }

    @Override
    public CompletionStage<byte[]> eval(byte[] script, byte[][] keys, byte[] argument) {
        return send(redis -> redis.eval(script, ScriptOutputType.VALUE, keys, argument));
    }

    @Override
    public void close() {
        Future<?> task = watching;
        if (task != null) {
            task.cancel(false);
        }
        sockets.close();
    }

    private CompletionStage<byte[]> send(Call call) {
        Server server = Objects.requireNonNull(primary);
        return follow(call.apply(server.commands), server, call, MAX_REDIRECTS);
    }

    private CompletionStage<byte[]> follow(CompletionStage<byte[]> reply, Server from, Call call, int redirectsLeft) {
        return reply.exceptionallyCompose(failure -> {
            Matcher redirect = REDIRECT.matcher(String.valueOf(failure.getMessage()));
            RedisURI target = redirect.matches() ? topology.redirect(from.uri, redirect.group(2)) : null;
            if (target == null) {
                return CompletableFuture.failedFuture(failure);
            }
            if (redirectsLeft == 0) {
                return CompletableFuture.failedFuture(
                        new StoreUnavailableException("TRYAGAIN the nodes disagree on who has the slot", failure));
            }
            boolean forGood = redirect.group(1).equals("MOVED");
            return reach(target)
                    .thenCompose(server -> follow(resend(server, call, forGood), server, call, redirectsLeft - 1));
        });
    }

    /** Synchronized so that no other redirected call comes between ASKING and the call that it is for. */
    @SuppressWarnings("FutureReturnValueIgnored") // Without ASKING the call is redirected again.
    private synchronized CompletionStage<byte[]> resend(Server server, Call call, boolean forGood) {
        if (forGood) {
            primary = server;
        } else {
            server.commands.asking();
        }
        return call.apply(server.commands);
    }

    private CompletableFuture<Server> reach(RedisURI uri) {
        return sockets.to(uri).thenApply(socket -> new Server(uri, socket.async()));
    }
}
