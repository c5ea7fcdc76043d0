package dev.ratelimit.spring.http;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.policy.CompiledPolicies;
import org.springframework.core.env.Environment;

/**
 * All that the settings and annotations say about requests, compiled and checked. A request keeps the value that it
 * began with.
 */
final class HttpRules {
    final WebSettings settings;
    final Routes routes;
    final Exemptions exemptions;
    final ClientAddresses addresses;
    final LimitHeaders headers;
    final Rejections rejections;
    final RouteChecks checks;
    final PassedRequests passed = new PassedRequests();

    HttpRules(
            RateLimiter limiter,
            CompiledPolicies policies,
            WebSettings settings,
            WebStack stack,
            Environment environment) {
        this.settings = settings;
        routes = new Routes(policies, settings, stack);
        exemptions = new Exemptions(settings);
        addresses = new ClientAddresses(settings.addresses(), settings.proxies());
        headers = new LimitHeaders(settings.properties().headers(), settings.clock());
        rejections = new Rejections(settings.properties(), headers);
        checks = new RouteChecks(routes, limiter);
        checks.run(environment.getProperty("server.servlet.context-path", ""));
    }
}
