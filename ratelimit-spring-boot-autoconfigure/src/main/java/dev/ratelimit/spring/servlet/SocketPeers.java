package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.SocketPeer;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Finds the {@link SocketPeer} of a servlet request. */
final class SocketPeers {
    /** Set by {@link SocketPeerValve}, since Tomcat's support also consumes the header. */
    static final String ATTRIBUTE = SocketPeer.class.getName();

    /** The getters from each server's request to its socket. Neither server is a dependency. */
    private static final Map<String, List<String>> WAYS_TO_THE_SOCKET = Map.of(
            "org.eclipse.jetty.",
            List.of("getRequest", "getConnectionMetaData", "getConnection", "getEndPoint", "getRemoteSocketAddress"),
            "io.undertow.",
            List.of("getExchange", "getConnection", "getPeerAddress"));

    private SocketPeers() {}

    static SocketPeer of(HttpServletRequest request, String header, boolean rewrittenByServer) {
        if (rewrittenByServer && request.getAttribute(ATTRIBUTE) instanceof SocketPeer recorded) {
            return recorded;
        }
        HttpServletRequest original = request;
        while (original instanceof HttpServletRequestWrapper wrapper) {
            original = (HttpServletRequest) wrapper.getRequest();
        }
        String socketPeer = rewrittenByServer ? socketPeer(original) : null;
        return new SocketPeer(socketPeer == null ? remoteAddress(original) : socketPeer, lines(original, header));
    }

    static List<String> lines(HttpServletRequest request, String header) {
        return request.getHeader(header) == null ? List.of() : Collections.list(request.getHeaders(header));
    }

    private static String remoteAddress(HttpServletRequest request) {
        return Objects.requireNonNullElse(request.getRemoteAddr(), "");
    }

    private static @Nullable String socketPeer(HttpServletRequest request) {
        for (Map.Entry<String, List<String>> way : WAYS_TO_THE_SOCKET.entrySet()) {
            if (request.getClass().getName().startsWith(way.getKey())) {
                return follow(request, way.getValue()) instanceof InetSocketAddress socket
                        ? socket.getAddress().getHostAddress()
                        : "";
            }
        }
        return null;
    }

    private static @Nullable Object follow(Object start, List<String> getters) {
        Object reached = start;
        for (String name : getters) {
            Method getter = Objects.requireNonNull(ReflectionUtils.findMethod(reached.getClass(), name), name);
            ReflectionUtils.makeAccessible(getter);
            reached = ReflectionUtils.invokeMethod(getter, reached);
            if (reached == null) {
                return null;
            }
        }
        return reached;
    }
}
