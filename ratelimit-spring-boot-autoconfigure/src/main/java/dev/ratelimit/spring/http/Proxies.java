package dev.ratelimit.spring.http;

import dev.ratelimit.spring.policy.InvalidSettingException;

/**
 * What stands between clients and the application.
 *
 * @param known whether the application has said, here or to Spring Boot, which proxies it trusts
 * @param rewrittenByServer whether the server replaces the peer's address, and the limiter must look beneath that
 */
public record Proxies(String header, boolean known, boolean rewrittenByServer) {
    /** Stops start-up where a guess would either trust forged addresses or make all clients one caller. */
    public void requireKnown(String because) {
        if (!known) {
            throw new InvalidSettingException(
                    "ratelimit.trusted-proxies",
                    "it is not set, and " + because + "; set it to private if a load balancer or proxy on a"
                            + " private network is in front, or to none if clients connect directly");
        }
    }
}
