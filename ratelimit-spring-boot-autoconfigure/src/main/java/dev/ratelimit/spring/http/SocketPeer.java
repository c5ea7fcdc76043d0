package dev.ratelimit.spring.http;

import java.util.List;

/**
 * A request as it came off the socket. Spring's and the servers' own forwarded-header support rewrite the remote
 * address by rules of their own, and some believe the leftmost entry from anyone, so the limiter looks beneath them.
 *
 * @param address empty if the peer has none, as on a Unix socket
 * @param forwardedLines the lines of the header that names the client
 */
public record SocketPeer(String address, List<String> forwardedLines) {}
