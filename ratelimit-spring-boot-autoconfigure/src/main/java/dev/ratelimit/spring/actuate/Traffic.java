package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.DecisionListener;
import dev.ratelimit.Outcome;
import dev.ratelimit.Policy;
import dev.ratelimit.redis.CallListener;
import dev.ratelimit.spring.web.RequestListener;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Counts what this instance decides, for the endpoint. */
final class Traffic implements DecisionListener, RequestListener, CallListener {
    static final int MAX_ROUTES = 1000;

    /** Stands for the requests that reach no controller, and for the routes past the cap. */
    static final String OTHER_ROUTES = "other";

    private static final int CALLS = 0;
    private static final int DECISIONS = 1;
    private static final int NANOS = 2;

    private final Clock clock;
    private final Instant since;
    private final String instance = instanceName();
    private final Tally overall;
    private final Map<String, Tally> byPolicy = new ConcurrentHashMap<>();
    private final Map<String, Tally> byRoute = new ConcurrentHashMap<>();
    private final MostRefused mostRefused;
    private final RollingCounters redis;

    Traffic(Clock clock) {
        this.clock = clock;
        since = clock.instant();
        overall = new Tally(clock);
        mostRefused = new MostRefused(clock);
        redis = new RollingCounters(3, clock);
    }

    @Override
    public void decided(Policy policy, Caller caller, Outcome outcome) {
        on(policy).count(outcome);
        if ((outcome == Outcome.REJECTED || outcome == Outcome.SHADOW_REJECTED) && !policy.isGlobal()) {
            mostRefused.count(policy, caller);
        }
    }

    @Override
    public void decided(@Nullable String route, Decision decision) {
        Outcome outcome = decision.outcome();
        overall.count(outcome);
        String name =
                route != null && (byRoute.size() < MAX_ROUTES || byRoute.containsKey(route)) ? route : OTHER_ROUTES;
        tallyIn(byRoute, name).count(outcome);
    }

    @Override
    public void called(int decisions, long nanos) {
        redis.add(CALLS, 1);
        redis.add(DECISIONS, decisions);
        redis.add(NANOS, nanos);
    }

    Clock clock() {
        return clock;
    }

    String instance() {
        return instance;
    }

    Instant since() {
        return since;
    }

    Tally overall() {
        return overall;
    }

    Tally on(Policy policy) {
        return tallyIn(byPolicy, policy.id());
    }

    /** By id, so that a policy keeps its counts through a refresh. */
    Map<String, Tally> byPolicy() {
        return byPolicy;
    }

    SortedMap<String, Tally> byRoute() {
        return new TreeMap<>(byRoute);
    }

    MostRefused mostRefused() {
        return mostRefused;
    }

    Map<String, Number> redisCallsInLastMinute() {
        long[] sums = redis.within(Duration.ofMinutes(1));
        double calls = (double) Math.max(1, sums[CALLS]);
        return new TreeMap<>(Map.of(
                "calls",
                sums[CALLS],
                "meanLatencyMillis",
                sums[NANOS] / calls / 1e6,
                "meanBatchSize",
                sums[DECISIONS] / calls));
    }

    /** The host as its environment names it, since a look-up could take seconds. Several instances may share a host. */
    private static String instanceName() {
        String host = Objects.requireNonNullElse(System.getenv("HOSTNAME"), "instance");
        return host + "-" + UUID.randomUUID().toString().substring(0, 4);
    }

    /** Reads first, because {@code computeIfAbsent} can lock even when the key is there. */
    private Tally tallyIn(Map<String, Tally> tallies, String key) {
        Tally tally = tallies.get(key);
        return tally != null ? tally : tallies.computeIfAbsent(key, absent -> new Tally(clock));
    }
}
