package dev.ratelimit.spring.http;

import dev.ratelimit.spring.policy.InvalidSettingException;

/**
 * What stands between clients and the application.
 *
 * @param hops how many proxies are trusted whatever their addresses, the connection's peer included
 * @param known whether the application has said, here or to Spring Boot, which proxies it trusts
 * @param rewrittenByServer whether the server replaces the peer's address, and the limiter must look beneath that
 */
public record Proxies(String header, int hops, boolean known, boolean rewrittenByServer) {
    public static final int MAX_HOPS = ForwardedHops.MAX_HOPS;

    public static final String REMEDY = "set it to private if a load balancer or proxy on a private network adds the"
            + " client to X-Forwarded-For, or to none if clients connect directly or through a layer-4 balancer."
            + " For proxies whose addresses are not known, set ratelimit.trusted-hops instead";

    /** Stops start-up where a guess would either trust forged addresses or make all clients one caller. */
    public void requireKnown(String because) {
        if (!known) {
            throw new InvalidSettingException(
                    "ratelimit.trusted-proxies", "it is not set, and " + because + "; " + REMEDY);
        }
    }
}
