package dev.ratelimit.spring.redis;

import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.redis.ScriptConnection;
import dev.ratelimit.redis.ScriptConnector;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisScriptingCommands;

/** Runs scripts through any connection factory. Its commands block, so each connection has a thread. */
final class FactoryConnector implements ScriptConnector {
    /** For each shard. A call that hangs keeps its thread, and one of the application's connections, until it ends. */
    private static final int MAX_THREADS = 3;

    private final RedisConnectionFactory factory;
    private final Map<ByteBuffer, Shard> shards = new ConcurrentHashMap<>();

    private record Shard(Fence fence, List<ExecutorService> threads) {}

    FactoryConnector(RedisConnectionFactory factory) {
        this.factory = factory;
    }

    @Override
    public ScriptConnection connect(byte[] key) {
        Shard shard = shards.computeIfAbsent(
                ByteBuffer.wrap(key), k -> new Shard(new Fence(key), new CopyOnWriteArrayList<>()));
        shard.threads.removeIf(ExecutorService::isTerminated);
        if (shard.threads.size() >= MAX_THREADS) {
            throw new StoreUnavailableException("earlier calls still hang in the application's Redis client", null);
        }
        ExecutorService thread = Executors.newSingleThreadExecutor(FactoryConnector::newThread);
        shard.threads.add(thread);
        return new Connection(shard.fence, thread);
    }

    @Override
    public void close() {
        shards.values().forEach(shard -> shard.threads.forEach(ExecutorService::shutdownNow));
    }

    private static Thread newThread(Runnable work) {
        Thread thread = new Thread(work, "ratelimit-redis-call");
        thread.setDaemon(true);
        return thread;
    }

    private final class Connection implements ScriptConnection {
        private final Fence fence;
        private final ExecutorService thread;

        Connection(Fence fence, ExecutorService thread) {
            this.fence = fence;
            this.thread = thread;
        }

        @Override
        public CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument) {
            return submit(redis -> fence.evalSha(redis, sha1, keys, argument));
        }

        @Override
        public CompletionStage<byte[]> eval(byte[] script, byte[][] keys, byte[] argument) {
            return submit(redis -> fence.eval(redis, script, keys, argument));
        }

        /** No interrupt: Jedis rereads a cluster's slots only if it is left to finish its retries. */
        @Override
        public void close() {
            thread.shutdown();
        }

        private CompletionStage<byte[]> submit(Function<RedisScriptingCommands, byte[]> call) {
            return CompletableFuture.supplyAsync(() -> run(call), thread);
        }

        /** Borrows for each call, since shards that each kept a connection could empty the application's pool. */
        private byte[] run(Function<RedisScriptingCommands, byte[]> call) {
            requireOpen();
            try (RedisConnection redis = factory.getConnection()) {
                requireOpen();
                return call.apply(redis.scriptingCommands());
            }
        }

        private void requireOpen() {
            if (thread.isShutdown()) {
                throw new StoreUnavailableException("the connection was closed", null);
            }
        }
    }
}
