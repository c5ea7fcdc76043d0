package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.InboundRequest;
import dev.ratelimit.spring.http.Proxies;
import dev.ratelimit.spring.http.SocketPeer;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

record ServletInbound(HttpServletRequest request, Proxies proxies) implements InboundRequest {
    @Override
    public @Nullable String header(String name) {
        return request.getHeader(name);
    }

    @Override
    public SocketPeer peer() {
        return SocketPeers.of(request, proxies.header(), proxies.rewrittenByServer());
    }
}
