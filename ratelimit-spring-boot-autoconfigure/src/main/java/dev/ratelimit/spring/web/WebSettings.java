package dev.ratelimit.spring.web;

import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import java.time.Clock;
import java.util.List;
import java.util.Set;

/**
 * The properties as the gate takes them.
 *
 * @param policies the configured policies
 * @param mode the mode of the policies that annotations define
 * @param monitoringPaths health, probes and the metrics scrape, which are exempt without being listed
 * @param endpointPath where Actuator would serve the limiter's own endpoint
 * @param maxFormBytes the largest form body that is read for a parameter
 * @param clock for the reset time in legacy headers
 */
public record WebSettings(
        List<Scope> policies,
        Mode mode,
        List<PathCost> costs,
        String apiKeyHeader,
        Addresses addresses,
        Proxies proxies,
        List<String> exemptPaths,
        List<String> monitoringPaths,
        String endpointPath,
        Set<String> exemptUsers,
        HeaderStyle headers,
        BodyStyle body,
        boolean retryJitter,
        int maxWaiting,
        int maxFormBytes,
        Clock clock) {

    /** A policy, with whom and where it limits. */
    public record Scope(Policy policy, Key key, List<String> paths, List<String> exclude) {}

    public record PathCost(List<String> paths, long cost) {}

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
}
