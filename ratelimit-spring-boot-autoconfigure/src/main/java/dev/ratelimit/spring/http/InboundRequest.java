package dev.ratelimit.spring.http;

import org.jspecify.annotations.Nullable;

/** An HTTP request, on any web stack. */
public interface InboundRequest {
    /** The header's first line. */
    @Nullable
    String header(String name);

    SocketPeer peer();
}
