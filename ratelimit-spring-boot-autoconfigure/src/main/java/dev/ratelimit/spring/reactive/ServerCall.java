package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.http.SocketPeer;
import io.netty.channel.Channel;
import io.netty.util.AttributeKey;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.ClassUtils;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;

/**
 * A request as the server gave it to WebFlux. A filter sees too little: before it, forwarded headers have been believed
 * and removed, and after it an error is still to be answered. So this wraps the whole {@link HttpHandler}, and the
 * filters find it in the Reactor context.
 */
final class ServerCall {
    private static final boolean NETTY_PRESENT =
            ClassUtils.isPresent("reactor.netty.Connection", ServerCall.class.getClassLoader());

    private final ServerHttpRequest request;
    private final List<String> forwardedLines;
    private final AtomicReference<@Nullable Runnable> onEnd = new AtomicReference<>();

    private ServerCall(ServerHttpRequest request, String forwardedHeader) {
        this.request = request;
        this.forwardedLines = List.copyOf(new ReactiveHeaders(request.getHeaders()).get(forwardedHeader));
    }

    static HttpHandler around(HttpHandler handler, String forwardedHeader) {
        return (request, response) -> {
            ServerCall call = new ServerCall(request, forwardedHeader);
            // Not doFinally, which runs once the server knows of the end. Tomcat has recycled the response by then.
            return handler.handle(request, response)
                    .doOnTerminate(call::end)
                    .doOnCancel(call::end)
                    .contextWrite(context -> context.put(ServerCall.class, call));
        };
    }

    /** Runs the action once the response has been sent, has failed, or was cancelled. */
    void onEnd(Runnable action) {
        onEnd.set(action);
    }

    SocketPeer peer() {
        Object connection = nettyConnection();
        SocketAddress peer = connection == null ? request.getRemoteAddress() : Netty.peer(connection);
        String address = peer instanceof InetSocketAddress socket
                ? socket.isUnresolved()
                        ? socket.getHostString()
                        : socket.getAddress().getHostAddress()
                : "";
        return new SocketPeer(address, forwardedLines);
    }

    /**
     * Where to go on after a wait: on the request's event loop. But a filter may have moved the request to a thread
     * that can block, as a password check does, and the handler may rely on that.
     */
    Executor executor() {
        if (!Schedulers.isInNonBlockingThread()) {
            return Schedulers.boundedElastic()::schedule;
        }
        Object connection = nettyConnection();
        return connection == null ? Schedulers.parallel()::schedule : Netty.eventLoop(connection);
    }

    private void end() {
        Runnable action = onEnd.getAndSet(null);
        if (action != null) {
            action.run();
        }
    }

    private @Nullable Object nettyConnection() {
        try {
            Object original = ServerHttpRequestDecorator.getNativeRequest(request);
            return NETTY_PRESENT && original instanceof Connection ? original : null;
        } catch (IllegalStateException | IllegalArgumentException mockRequest) {
            return null;
        }
    }

    /** Apart, so that it is loaded only where Reactor Netty is. */
    private static final class Netty {
        /** Where Reactor Netty keeps the client that a balancer named by the PROXY protocol. */
        private static final AttributeKey<InetSocketAddress> PROXIED =
                AttributeKey.valueOf("remoteAddressFromProxyProtocol");

        /** Not the request's remote address: with forwarded headers on, that is the leftmost entry, from anyone. */
        static SocketAddress peer(Object connection) {
            Channel channel = ((Connection) connection).channel();
            // An HTTP/2 stream is a child of its connection.
            for (Channel level = channel; level != null; level = level.parent()) {
                if (level.hasAttr(PROXIED) && level.attr(PROXIED).get() != null) {
                    return level.attr(PROXIED).get();
                }
            }
            return channel.remoteAddress();
        }

        static Executor eventLoop(Object connection) {
            return ((Connection) connection).channel().eventLoop();
        }
    }
}
