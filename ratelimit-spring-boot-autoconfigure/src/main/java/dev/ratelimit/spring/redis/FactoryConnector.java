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

    private final RedisConnectionFactory factory;
    private final Map<ByteBuffer, List<ExecutorService>> threadsByShard = new ConcurrentHashMap<>();

    FactoryConnector(RedisConnectionFactory factory) {
        this.factory = factory;
    }

    @Override
    public ScriptConnection connect(byte[] key) {
        List<ExecutorService> threads =
                threadsByShard.computeIfAbsent(ByteBuffer.wrap(key), k -> new CopyOnWriteArrayList<>());
        threads.removeIf(ExecutorService::isTerminated);
        // Jedis sleeps between its tries on a cluster: up to 1 s before it first rereads the slots, and later up to
        // 9 s. Three such sleepers would keep the shard down after a failover, so only the latest is left to go on.
        threads.subList(0, Math.max(0, threads.size() - 1)).forEach(ExecutorService::shutdownNow);
        if (threads.size() >= MAX_THREADS) {
            throw new StoreUnavailableException("earlier calls still hang in the application's Redis client", null);
        }
        ExecutorService thread = Executors.newSingleThreadExecutor(FactoryConnector::newThread);
        threads.add(thread);
        return new Connection(thread);
    }

    @Override
    public void close() {
        threadsByShard.values().forEach(threads -> threads.forEach(ExecutorService::shutdownNow));
    }

    private static byte[][] join(byte[][] keys, byte[] argument) {
        return ObjectUtils.addObjectToArray(keys, argument);
    }

    private static Thread newThread(Runnable work) {
        Thread thread = new Thread(work, "ratelimit-redis-call");
        thread.setDaemon(true);
        return thread;
    }

    private final class Connection implements ScriptConnection {
        private final ExecutorService thread;

        Connection(ExecutorService thread) {
            this.thread = thread;
        }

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
            thread.shutdown();
        }

        private CompletionStage<byte[]> submit(Function<RedisScriptingCommands, byte @Nullable []> call) {
            return CompletableFuture.supplyAsync(() -> run(call), thread);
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
            if (thread.isShutdown()) {
                throw new StoreUnavailableException("the connection was closed", null);
            }
        }
    }
}
