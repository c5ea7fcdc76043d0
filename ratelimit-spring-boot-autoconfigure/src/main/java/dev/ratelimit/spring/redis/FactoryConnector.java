package dev.ratelimit.spring.redis;

import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.redis.ScriptConnection;
import dev.ratelimit.redis.ScriptConnector;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;
import org.springframework.util.ObjectUtils;

/** Runs scripts through any connection factory. Its commands block, so each connection has a thread. */
final class FactoryConnector implements ScriptConnector {
    /** For each shard. A call that hangs keeps its thread, and one of the application's connections, until it ends. */
    private static final int MAX_THREADS = 3;

    /**
     * After a server has closed idle connections, a pool still lends each of them once, and that call fails. A pool has
     * 8 by default, so ten tries reach a new connection.
     */
    private static final int MAX_TRIES = 10;

    private static final long WAKING_MILLIS = 100;

    private final RedisConnectionFactory factory;
    private final Map<ByteBuffer, List<Connection>> connectionsByShard = new ConcurrentHashMap<>();

    FactoryConnector(RedisConnectionFactory factory) {
        this.factory = factory;
    }

    @Override
    public ScriptConnection connect(byte[] key) {
        List<Connection> live =
                connectionsByShard.computeIfAbsent(ByteBuffer.wrap(key), k -> new CopyOnWriteArrayList<>());
        // On a cluster Jedis fails twice, sleeps for up to 9 s, and only then rereads the slots. Three sleepers would
        // keep the shard down after a failover. A call that is still waiting for a silent node is left alone, since an
        // interrupt would end it just before it rereads them.
        if (live.stream().filter(Connection::isAsleep).count() >= MAX_THREADS) {
            live.stream().filter(Connection::isAsleep).findFirst().ifPresent(Connection::interruptAndAwait);
        }
        live.removeIf(connection -> connection.executor.isTerminated());
        if (live.size() >= MAX_THREADS) {
            throw new StoreUnavailableException("earlier calls still hang in the application's Redis client", null);
        }
        Connection connection = new Connection();
        live.add(connection);
        return connection;
    }

    @Override
    public void close() {
        connectionsByShard.values().forEach(live -> live.forEach(connection -> connection.executor.shutdownNow()));
    }

    private static byte[][] join(byte[][] keys, byte[] argument) {
        return ObjectUtils.addObjectToArray(keys, argument);
    }

    private final class Connection implements ScriptConnection {
        private final ExecutorService executor = Executors.newSingleThreadExecutor(this::newThread);
        private volatile @Nullable Thread thread;

        @Override
        public CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument) {
            return submit(redis -> redis.evalSha(sha1, ReturnType.VALUE, keys.length, join(keys, argument)));
        }

        @Override
        public CompletionStage<byte[]> eval(byte[] script, byte[][] keys, byte[] argument) {
            return submit(redis -> redis.eval(script, ReturnType.VALUE, keys.length, join(keys, argument)));
        }

        @Override
        public int maxCallsInFlight() {
            return 1;
        }

        /** No interrupt yet: Jedis rereads a cluster's slots only after it has failed twice and slept. */
        @Override
        public void close() {
            executor.shutdown();
        }

        private boolean isAsleep() {
            Thread current = thread;
            return current != null && current.getState() == Thread.State.TIMED_WAITING;
        }

        private void interruptAndAwait() {
            executor.shutdownNow();
            try {
                executor.awaitTermination(WAKING_MILLIS, TimeUnit.MILLISECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }

        private Thread newThread(Runnable work) {
            Thread made = new Thread(work, "ratelimit-redis-call");
            made.setDaemon(true);
            thread = made;
            return made;
        }

        private CompletionStage<byte[]> submit(Function<RedisScriptingCommands, byte @Nullable []> call) {
            return CompletableFuture.supplyAsync(() -> run(call), executor);
        }

        /** Borrows for each call, since shards that each kept a connection could empty the application's pool. */
        private byte[] run(Function<RedisScriptingCommands, byte @Nullable []> call) {
            for (int tries = 1; ; tries++) {
                requireOpen();
                try (RedisConnection redis = factory.getConnection()) {
                    requireOpen();
                    return Objects.requireNonNull(call.apply(redis.scriptingCommands()));
                } catch (RedisConnectionFailureException e) {
                    if (tries == MAX_TRIES) {
                        throw e;
                    }
                }
            }
        }

        private void requireOpen() {
            if (executor.isShutdown()) {
                throw new StoreUnavailableException("the connection was closed", null);
            }
        }
    }
}
