package dev.ratelimit.spring.actuate;

import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.StoreStatus;
import dev.ratelimit.StoreUnavailableException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** What the endpoint answers to a GET. Only the fleet's figures come from Redis, and an outage leaves them out. */
final class Reports {
    private static final Duration CHART_WINDOW = Duration.ofMinutes(5);

    private final RateLimiter limiter;
    private final Traffic traffic;
    private final PeakUsage peaks;
    private final Supplier<Function<String, Figures>> fleetFigures;
    private final Callers callers;
    private final PolicyKeys keys;
    private final CallerVisibility visibility;

    Reports(
            RateLimiter limiter,
            Traffic traffic,
            PeakUsage peaks,
            Supplier<Function<String, Figures>> fleetFigures,
            Callers callers,
            PolicyKeys keys,
            CallerVisibility visibility) {
        this.limiter = limiter;
        this.traffic = traffic;
        this.peaks = peaks;
        this.fleetFigures = fleetFigures;
        this.callers = callers;
        this.keys = keys;
        this.visibility = visibility;
    }

    Map<String, Object> summary(SecurityContext reader) {
        return summary(reader, readFleet());
    }

    private Map<String, Object> summary(SecurityContext reader, @Nullable Function<String, Figures> fleet) {
        Map<String, Object> routes = new LinkedHashMap<>();
        traffic.byRoute()
                .forEach((route, tally) -> routes.put(route, tally.figures().view()));
        Map<String, Object> summary = new LinkedHashMap<>();
        if (fleet != null) {
            Map<String, Object> ofFleet = new LinkedHashMap<>();
            ofFleet.put("requests", fleet.apply(FleetTraffic.REQUESTS).view());
            ofFleet.put("policies", byPolicy(policy -> describe(policy, fleet.apply(policy.id()))));
            summary.put("fleet", ofFleet);
        }
        summary.put("scope", "this instance");
        summary.put("instance", traffic.instance());
        summary.put("since", traffic.since().truncatedTo(ChronoUnit.SECONDS).toString());
        summary.put("store", store());
        summary.put("requests", traffic.overall().figures().view());
        summary.put("policies", byPolicy(policy -> {
            Map<String, Object> view = describe(policy, traffic.on(policy).figures());
            view.put("peakUsage", peaks.of(policy));
            return view;
        }));
        summary.put("routes", routes);
        summary.put("mostRefused", visibility.filter(callers.mostRefused(), reader));
        return summary;
    }

    /** All that the dashboard shows, in one answer. The history is the fleet's where the summary has that. */
    Map<String, Object> live(SecurityContext reader) {
        Function<String, Figures> fleet = readFleet();
        Map<String, Object> history = Map.of(
                "stepSeconds", RollingCounters.STEP.toSeconds(),
                "requests",
                        (fleet == null ? traffic.overall().figures() : fleet.apply(FleetTraffic.REQUESTS))
                                .history(CHART_WINDOW),
                "policies",
                        byPolicy(policy -> (fleet == null ? traffic.on(policy).figures() : fleet.apply(policy.id()))
                                .history(CHART_WINDOW)));
        return Map.of("summary", summary(reader, fleet), "overrides", overrides(reader), "history", history);
    }

    List<Map<String, Object>> overrides(SecurityContext reader) {
        List<Map<String, Object>> overrides = limiter.overrides().list().stream()
                .map(override -> OverrideViews.of(override, null, limiter))
                .toList();
        return visibility.filter(overrides, reader);
    }

    private @Nullable Function<String, Figures> readFleet() {
        try {
            return fleetFigures.get();
        } catch (StoreUnavailableException outage) {
            return null;
        }
    }

    private Map<String, Object> store() {
        StoreStatus status = limiter.storeStatus();
        Map<String, Object> store = Views.of(status);
        if (status.type().equals("redis")) {
            store.put("lastMinute", traffic.redisCallsInLastMinute());
        }
        return store;
    }

    private Map<String, Object> describe(Policy policy, Figures figures) {
        Map<String, Object> plans =
                Views.byPlan(policy, plan -> limiter.overrides().limitsOn(policy.name(), plan));
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("limit", Views.of(limiter.overrides().limitsOn(policy.name(), null)));
        view.put("algorithm", policy.algorithm().toString());
        Views.putIfPresent(view, "key", keys.of(policy));
        view.put("mode", Views.of(limiter.modeOf(policy.name())));
        view.put("count", Views.of(policy.count()).replace('_', '-'));
        Views.putIfPresent(view, "plans", plans.isEmpty() ? null : plans);
        view.putAll(figures.view());
        return view;
    }

    private Map<String, Object> byPolicy(Function<Policy, Object> view) {
        Map<String, Object> views = new LinkedHashMap<>();
        limiter.policies().forEach(policy -> views.put(policy.name(), view.apply(policy)));
        return views;
    }
}
