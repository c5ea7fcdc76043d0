package dev.ratelimit.spring.http;

import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.policy.Key;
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
}
