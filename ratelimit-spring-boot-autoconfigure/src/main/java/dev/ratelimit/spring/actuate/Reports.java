package dev.ratelimit.spring.actuate;

import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.StoreStatus;
import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.text.Names;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** What the endpoint answers to a GET. Only the fleet's figures come from Redis, and an outage leaves them out. */
final class Reports {
    private static final Duration CHART_WINDOW = Duration.ofMinutes(5);

    /** The dashboard asks every 2 s, so its answer holds at most so many policies, routes and overrides. */
    private static final int LIVE_ROWS = 24;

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
        return summary(
                reader, readFleet(), limiter.policies(), traffic.byRoute().entrySet());
    }

    private Map<String, Object> summary(
            SecurityContext reader,
            @Nullable Function<String, Figures> fleet,
            Collection<Policy> policies,
            Collection<Map.Entry<String, Tally>> byRoute) {
        Map<String, Object> routes = new LinkedHashMap<>();
        byRoute.forEach(
                route -> routes.put(route.getKey(), route.getValue().figures().view()));
        Map<String, Object> summary = new LinkedHashMap<>();
        if (fleet != null) {
            Map<String, Object> ofFleet = new LinkedHashMap<>();
            ofFleet.put("requests", fleet.apply(FleetTraffic.REQUESTS).view());
            ofFleet.put("policies", byPolicy(policies, policy -> describe(policy, fleet.apply(policy.id()))));
            summary.put("fleet", ofFleet);
        }
        summary.put("scope", "this instance");
        summary.put("instance", traffic.instance());
        summary.put("since", traffic.since().truncatedTo(ChronoUnit.SECONDS).toString());
        summary.put("store", store());
        summary.put("requests", traffic.overall().figures().view());
        summary.put("policies", byPolicy(policies, policy -> {
            Map<String, Object> view = describe(policy, traffic.on(policy).figures());
            view.put("peakUsage", peaks.of(policy));
            return view;
        }));
        summary.put("routes", routes);
        summary.put("mostRefused", visibility.filter(callers.mostRefused(), reader));
        return summary;
    }

    /**
     * All that the dashboard shows, in one answer. The history is the fleet's where the summary has that, and is of the
     * policies whose names contain {@code filter}.
     */
    Map<String, Object> live(String filter, SecurityContext reader) {
        Function<String, Figures> fleet = readFleet();
        Function<Policy, Figures> figures =
                policy -> fleet == null ? traffic.on(policy).figures() : fleet.apply(policy.id());
        List<Policy> ranked = Ranking.mostRefusedFirst(limiter.policies(), figures);
        String wanted = filter.toLowerCase(Locale.ROOT);
        List<Policy> charted = firstRows(ranked.stream()
                .filter(policy -> policy.name().toLowerCase(Locale.ROOT).contains(wanted)));
        List<Policy> described = Stream.concat(firstRows(ranked.stream()).stream(), charted.stream())
                .toList();
        List<Map.Entry<String, Tally>> routes = Ranking.mostRefusedFirst(
                traffic.byRoute().entrySet(), route -> route.getValue().figures());
        List<PolicyOverride> overrides = limiter.overrides().list();
        Comparator<PolicyOverride> oldestFirst =
                Comparator.comparing(override -> Objects.requireNonNullElse(override.setAt(), Instant.MIN));
        // In the configuration's order, so that the charts do not change places as the traffic does.
        List<Policy> inOrder =
                limiter.policies().stream().filter(charted::contains).toList();
        Map<String, Object> history = Map.of(
                "stepSeconds", RollingCounters.STEP.toSeconds(),
                "requests",
                        (fleet == null ? traffic.overall().figures() : fleet.apply(FleetTraffic.REQUESTS))
                                .history(CHART_WINDOW),
                "policies", byPolicy(inOrder, policy -> figures.apply(policy).history(CHART_WINDOW)));
        return Map.of(
                "summary", summary(reader, fleet, described, firstRows(routes.stream())),
                "overrides", describe(firstRows(overrides.stream().sorted(oldestFirst.reversed())), reader),
                "history", history,
                "counts", Map.of("policies", ranked.size(), "overrides", overrides.size()));
    }

    List<Map<String, Object>> overrides(SecurityContext reader) {
        return describe(limiter.overrides().list(), reader);
    }

    private List<Map<String, Object>> describe(List<PolicyOverride> overrides, SecurityContext reader) {
        return visibility.filter(
                overrides.stream()
                        .map(override -> OverrideViews.of(override, null, limiter))
                        .toList(),
                reader);
    }

    private static <T> List<T> firstRows(Stream<T> rows) {
        return rows.limit(LIVE_ROWS).toList();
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
        view.put("mode", Names.dashed(limiter.modeOf(policy.name())));
        view.put("count", Names.dashed(policy.count()));
        Views.putIfPresent(view, "plans", plans.isEmpty() ? null : plans);
        view.putAll(figures.view());
        return view;
    }

    private static Map<String, Object> byPolicy(Collection<Policy> policies, Function<Policy, Object> view) {
        Map<String, Object> views = new LinkedHashMap<>();
        policies.forEach(policy -> views.put(policy.name(), view.apply(policy)));
        return views;
    }
}
