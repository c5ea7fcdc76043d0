package dev.ratelimit.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import java.time.Duration;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The store's own Lettuce client, which never reconnects, buffers or times a command out. */
final class Dialer {
    /** Credentials are fetched inside the handshake, which takes a token provider seconds. */
    private static final Duration LONGEST_HANDSHAKE = Duration.ofSeconds(15);

    /** An attempt that met a silent server may never hear that it is back, so another starts beside it this often. */
    private static final Duration NEXT_ATTEMPT = Duration.ofMillis(1200);

    private static final Duration SHUTDOWN = Duration.ofSeconds(5);

    private final ClientResources resources;
    private final RedisClient client;
    private final Set<Executor> readers = ConcurrentHashMap.newKeySet();
    private final AtomicLong handshakeReads = new AtomicLong();
    private final Queue<CompletableFuture<?>> closing = new ConcurrentLinkedQueue<>();

    Dialer(ClientResources.Builder builder, NettyCustomizer customizer, ClientOptions options) {
        resources = builder.nettyCustomizer(observing(customizer)).build();
        client = RedisClient.create(resources);
        client.setOptions(options.mutate()
                // The store finds the primary anew after each failure, and knows which calls to send again.
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .requestQueueSize(ClientOptions.DEFAULT_REQUEST_QUEUE_SIZE)
                .timeoutOptions(TimeoutOptions.create())
                .socketOptions(options.getSocketOptions()
                        .mutate()
                        .connectTimeout(LONGEST_HANDSHAKE)
                        .build())
                .build());
    }

    ScheduledExecutorService timer() {
        return resources.eventExecutorGroup();
    }

    /** Netty's threads take turns at reading sockets and running tasks. */
    CompletableFuture<Void> afterReading() {
        return CompletableFuture.allOf(readers.stream()
                .map(reader -> CompletableFuture.runAsync(() -> {}, reader))
                .toArray(CompletableFuture<?>[]::new));
    }

    long handshakeReads() {
        return handshakeReads.get();
    }

    /** Ends as the first of its attempts does. */
    CompletableFuture<StatefulRedisConnection<byte[], byte[]>> dial(RedisURI server) {
        CompletableFuture<StatefulRedisConnection<byte[], byte[]>> socket = new CompletableFuture<>();
        attempt(new DialledUri(server, LONGEST_HANDSHAKE), socket);
        return socket;
    }

    void hangUp(CompletableFuture<StatefulRedisConnection<byte[], byte[]>> socket) {
        socket.cancel(false);
        closing.removeIf(CompletableFuture::isDone);
        closing.add(socket.thenCompose(StatefulRedisConnection::closeAsync));
    }

    /** In this order, or Lettuce warns of a connection closed twice and of a timeout that outlived its thread. */
    void close() {
        CompletableFuture.allOf(closing.toArray(CompletableFuture<?>[]::new))
                .exceptionally(neverOpened -> null)
                .completeOnTimeout(null, NEXT_ATTEMPT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        resources.timer().stop();
        client.shutdown(Duration.ZERO, SHUTDOWN);
        resources.shutdown(0, SHUTDOWN.toMillis(), TimeUnit.MILLISECONDS).awaitUninterruptibly();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The outcome is passed to the socket's future.
    private void attempt(RedisURI server, CompletableFuture<StatefulRedisConnection<byte[], byte[]>> socket) {
        if (socket.isDone()) {
            return;
        }
        client.connectAsync(ByteArrayCodec.INSTANCE, server).whenComplete((opened, failure) -> {
            if (failure != null) {
                socket.completeExceptionally(failure);
            } else if (!socket.complete(opened)) {
                hangUp(CompletableFuture.completedFuture(opened));
            }
        });
        // A provider may block Netty's thread. Another attempt would then block it again before this one could finish.
        Executor later = CompletableFuture.delayedExecutor(NEXT_ATTEMPT.toMillis() / 2, TimeUnit.MILLISECONDS);
        CompletableFuture.runAsync(() -> {}, later)
                .thenCompose(waited -> socket.isDone() ? CompletableFuture.completedFuture(null) : afterReading())
                .thenRunAsync(() -> attempt(server, socket), later);
    }

    private NettyCustomizer observing(NettyCustomizer customizer) {
        return new NettyCustomizer() {
            @Override
            public void afterBootstrapInitialized(Bootstrap bootstrap) {
                customizer.afterBootstrapInitialized(bootstrap);
            }

            @Override
            public void afterChannelInitialized(Channel channel) {
                readers.add(channel.eventLoop());
                channel.pipeline().addFirst(new FirstReads(handshakeReads));
                customizer.afterChannelInitialized(channel);
            }
        };
    }
}
