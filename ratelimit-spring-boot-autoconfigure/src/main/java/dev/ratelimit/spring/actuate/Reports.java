package dev.ratelimit.spring.actuate;

import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.StoreStatus;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** What the endpoint answers to a GET. None of it asks Redis. */
final class Reports {
    private static final Duration CHART_WINDOW = Duration.ofMinutes(5);

    private final RateLimiter limiter;
    private final Traffic traffic;
    private final Callers callers;
    private final PolicyKeys keys;
    private final CallerVisibility visibility;

    Reports(RateLimiter limiter, Traffic traffic, Callers callers, PolicyKeys keys, CallerVisibility visibility) {
        this.limiter = limiter;
        this.traffic = traffic;
        this.callers = callers;
        this.keys = keys;
        this.visibility = visibility;
    }

    Map<String, Object> summary(SecurityContext reader) {
        Map<String, Object> routes = new LinkedHashMap<>();
        traffic.byRoute().forEach((route, tally) -> routes.put(route, tally.figures()));
        Map<String, Object> summary = new LinkedHashMap<>();
        summary.put("scope", "this instance");
        summary.put("since", traffic.since().truncatedTo(ChronoUnit.SECONDS).toString());
        summary.put("store", store());
        summary.put("requests", traffic.overall().figures());
        summary.put("policies", byPolicy(this::describe));
        summary.put("routes", routes);
        summary.put("mostRefused", visibility.filter(callers.mostRefused(), reader));
        return summary;
    }

    /** All that the dashboard shows, in one answer, so that behind a load balancer it is all one instance's. */
    Map<String, Object> live(SecurityContext reader) {
        Map<String, Object> history = Map.of(
                "stepSeconds", RollingCounters.STEP.toSeconds(),
                "requests", traffic.overall().history(CHART_WINDOW),
                "policies", byPolicy(policy -> traffic.on(policy).history(CHART_WINDOW)));
        return Map.of("summary", summary(reader), "overrides", overrides(reader), "history", history);
    }

    List<Map<String, Object>> overrides(SecurityContext reader) {
        List<Map<String, Object>> overrides = limiter.overrides().list().stream()
                .map(override -> OverrideViews.of(override, null, limiter))
                .toList();
        return visibility.filter(overrides, reader);
    }

    private Map<String, Object> store() {
        StoreStatus status = limiter.storeStatus();
        Map<String, Object> store = Views.of(status);
        if (status.type().equals("redis")) {
            store.put("lastMinute", traffic.redisCallsInLastMinute());
        }
        return store;
    }

    private Map<String, Object> describe(Policy policy) {
        Map<String, Object> plans =
                Views.byPlan(policy, plan -> limiter.overrides().limitsOn(policy.name(), plan));
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("limit", Views.of(limiter.overrides().limitsOn(policy.name(), null)));
        view.put("algorithm", policy.algorithm().toString());
        Views.putIfPresent(view, "key", keys.of(policy));
        view.put("mode", Views.of(limiter.modeOf(policy.name())));
        view.put("count", Views.of(policy.count()).replace('_', '-'));
        Views.putIfPresent(view, "plans", plans.isEmpty() ? null : plans);
        view.putAll(traffic.on(policy).figures());
        return view;
    }

    private Map<String, Object> byPolicy(Function<Policy, Object> view) {
        Map<String, Object> views = new LinkedHashMap<>();
        limiter.policies().forEach(policy -> views.put(policy.name(), view.apply(policy)));
        return views;
    }
}
