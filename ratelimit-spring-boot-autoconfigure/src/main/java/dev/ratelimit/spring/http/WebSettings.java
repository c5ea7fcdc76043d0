package dev.ratelimit.spring.http;

import dev.ratelimit.spring.policy.PolicySettings;
import java.time.Clock;
import java.util.List;

/**
 * The properties, and what was worked out from them and from the server's and Actuator's.
 *
 * @param monitoringPaths health, probes and the metrics scrape, which are exempt without being listed
 * @param endpointPath where Actuator would serve the limiter's own endpoint
 * @param maxWaitingForHolds how many requests may wait for held tokens, beside those that wait for a turn
 * @param maxFormBytes the largest form body that is read for a parameter
 * @param clock for the reset time in legacy headers
 */
public record WebSettings(
        HttpProperties properties,
        PolicySettings policies,
        String apiKeyHeader,
        Addresses addresses,
        Proxies proxies,
        List<String> monitoringPaths,
        String endpointPath,
        int maxWaiting,
        int maxWaitingForHolds,
        int maxFormBytes,
        Clock clock) {}
