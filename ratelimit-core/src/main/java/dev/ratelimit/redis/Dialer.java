package dev.ratelimit.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The store's own Lettuce client, which never reconnects, buffers or times a command out. */
final class Dialer {
    /** Short, so that an attempt on a silent server does not delay the next by much. */
    private static final Duration ATTEMPT = Duration.ofMillis(1500);

    /** The first attempt also loads Netty and the TLS stack. */
    private static final Duration FIRST_ATTEMPT = Duration.ofSeconds(5);

    private final ClientResources resources;
    private final RedisClient client;
    private final Queue<CompletableFuture<?>> closing = new ConcurrentLinkedQueue<>();
    private volatile Duration patience = FIRST_ATTEMPT;

    Dialer(ClientResources resources, ClientOptions options) {
        this.resources = resources;
        client = RedisClient.create(resources);
        client.setOptions(options.mutate()
                // After a reconnect Lettuce would send unanswered commands again, and so charge twice.
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .requestQueueSize(ClientOptions.DEFAULT_REQUEST_QUEUE_SIZE)
                .timeoutOptions(TimeoutOptions.create())
                .socketOptions(options.getSocketOptions()
                        .mutate()
                        .connectTimeout(FIRST_ATTEMPT)
                        .build())
                .build());
    }

    /** How long connecting may take. */
    Duration patience() {
        return patience;
    }

    void warmedUp() {
        patience = ATTEMPT;
    }

    ScheduledExecutorService timer() {
        return resources.eventExecutorGroup();
    }

    CompletableFuture<StatefulRedisConnection<byte[], byte[]>> dial(RedisURI server) {
        RedisURI impatient = RedisURI.builder(server).withTimeout(patience).build();
        return client.connectAsync(ByteArrayCodec.INSTANCE, impatient).toCompletableFuture();
    }

    void hangUp(CompletableFuture<StatefulRedisConnection<byte[], byte[]>> socket) {
        closing.removeIf(CompletableFuture::isDone);
        closing.add(socket.thenCompose(StatefulRedisConnection::closeAsync));
    }

    /** In this order, or Lettuce warns of a connection closed twice and of a timeout that outlived its thread. */
    void close() {
        CompletableFuture.allOf(closing.toArray(CompletableFuture<?>[]::new))
                .exceptionally(neverOpened -> null)
                .completeOnTimeout(null, ATTEMPT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        resources.timer().stop();
        client.shutdown(Duration.ZERO, FIRST_ATTEMPT);
        resources.shutdown(0, FIRST_ATTEMPT.toMillis(), TimeUnit.MILLISECONDS).awaitUninterruptibly();
    }
}
