package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.DecisionListener;
import dev.ratelimit.Outcome;
import dev.ratelimit.Policy;
import dev.ratelimit.redis.CallListener;
import dev.ratelimit.spring.web.RequestListener;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The meters that move with each request, decision and Redis call. Each is looked up once and then kept. They count
 * apart from {@link Traffic}: a registry that pushes its counters resets them, and a meter filter may drop them, so the
 * endpoint cannot read its totals here.
 */
@SuppressWarnings("EnumOrdinal") // The ordinals index an array in memory and are never stored.
final class TrafficMeters implements DecisionListener, RequestListener, CallListener {
    private final MeterRegistry registry;
    private final PeakUsage peaks;
    private final Counter[] requests;
    private final Map<String, Counter[]> decisions = new ConcurrentHashMap<>();
    private final Timer redisLatency;
    private final DistributionSummary batchSize;

    TrafficMeters(MeterRegistry registry, PeakUsage peaks) {
        this.registry = registry;
        this.peaks = peaks;
        requests = byOutcome("ratelimit.requests", "HTTP requests that matched a policy", Tags.empty());
        redisLatency = Timer.builder("ratelimit.redis.latency")
                .description("The time from sending a batch to Redis to its reply")
                .register(registry);
        batchSize = DistributionSummary.builder("ratelimit.redis.batch.size")
                .description("The decisions and corrections in one call to Redis")
                .register(registry);
    }

    @Override
    public void decided(Policy policy, Caller caller, Outcome outcome) {
        Counter[] counters = decisions.get(policy.id());
        (counters != null ? counters : register(policy))[outcome.ordinal()].increment();
    }

    @Override
    public void decided(@Nullable String route, Decision decision) {
        requests[decision.outcome().ordinal()].increment();
    }

    @Override
    public void called(int carried, long nanos) {
        redisLatency.record(nanos, TimeUnit.NANOSECONDS);
        batchSize.record(carried);
    }

    Counter[] register(Policy policy) {
        return decisions.computeIfAbsent(policy.id(), absent -> {
            for (String level : PeakUsage.LEVELS) {
                Gauge.builder("ratelimit.callers", () -> peaks.of(policy).get(level))
                        .description("The callers whose usage reached this share of their limit in the last hour")
                        .tags("policy", policy.name(), "reached", level)
                        .register(registry);
            }
            return byOutcome("ratelimit.decisions", "Each policy's own verdicts", Tags.of("policy", policy.name()));
        });
    }

    private Counter[] byOutcome(String name, String description, Tags tags) {
        return Arrays.stream(Outcome.values())
                .map(outcome -> Counter.builder(name)
                        .description(description)
                        .tags(tags.and("outcome", outcome.name().toLowerCase(Locale.ROOT)))
                        .register(registry))
                .toArray(Counter[]::new);
    }
}
