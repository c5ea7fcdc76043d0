package dev.ratelimit.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Overrides;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.LettuceConnector;
import dev.ratelimit.redis.RedisStore;
import io.lettuce.core.RedisURI;
import java.time.Clock;
import java.time.Duration;
import java.util.List;

/** Uses only the Java API that the first release has, so that the same class runs on that release and on this one. */
public final class ApiInstance implements Instance {
    private final RedisStore store;
    private final RateLimiter limiter;

    public ApiInstance(Settings settings) {
        RedisStore.Builder builder = RedisStore.builder(LettuceConnector.create(RedisURI.create(settings.redisUri())))
                .namespace(settings.namespace())
                .shards(settings.shards());
        store = (settings.clock() == null ? builder : builder.clientClock(settings.clock())).build();
        limiter = RateLimiter.builder(store)
                .keySecret(settings.keySecret())
                .clock(settings.clock() == null ? Clock.systemUTC() : settings.clock())
                .policy(Policy.named("api")
                        .limit("30/min", "200/month")
                        .plan("pro", "90/min", "900/month")
                        .build())
                .policy(Policy.named("login")
                        .limit("3/h")
                        .count(Count.FAILURES)
                        .ban(Duration.ofHours(5))
                        .build())
                .policy(Policy.named("scrape")
                        .limit("3/h")
                        .ban(Duration.ofHours(5))
                        .build())
                .build();
        for (Algorithm algorithm : Algorithm.values()) {
            limiter.addPolicy(Policy.named(algorithm.toString())
                    .limit("20/h", "300/day", "3000/month")
                    .algorithm(algorithm)
                    .build());
        }
    }

    RedisStore store() {
        return store;
    }

    RateLimiter limiter() {
        return limiter;
    }

    @Override
    public Answer acquire(String policy, String caller, long cost) {
        return answer(limiter.tryAcquire(policy, caller, cost));
    }

    @Override
    public Answer fail(String policy, String caller) {
        Decision attempt = limiter.attempt(List.of(Charge.of(policy, caller, 1)));
        limiter.finish(attempt, Ending.FAILURE);
        // The end is not awaited, but it goes ahead of this instance's next call.
        limiter.peek(policy, caller);
        return answer(attempt);
    }

    @Override
    public Answer peek(String policy, String caller) {
        return answer(limiter.peek(policy, caller));
    }

    @Override
    public List<String> limits(String policy, String caller, String plan) {
        return limiter.peek(policy, Caller.of(caller, plan)).budgets().stream()
                .map(budget -> budget.limit().toString())
                .toList();
    }

    @Override
    public String setLimit(String policy, String caller, String limits, Duration duration) {
        Overrides overrides = limiter.overrides();
        List<Limit> parsed = Limit.parseAllOrUnlimited(limits);
        return (caller == null
                        ? overrides.setLimit(policy, parsed, duration)
                        : overrides.setCallerLimit(policy, Caller.of(caller), parsed, duration))
                .id();
    }

    @Override
    public String setMode(String policy, String mode) {
        return limiter.overrides().setMode(policy, Mode.valueOf(mode), null).id();
    }

    @Override
    public String mode(String policy) {
        return limiter.modeOf(policy).name();
    }

    @Override
    public boolean remove(String id) {
        return limiter.overrides().remove(id);
    }

    @Override
    public List<String> overrideIds() {
        return limiter.overrides().list().stream().map(PolicyOverride::id).toList();
    }

    @Override
    public int instances() {
        return limiter.storeStatus().instances();
    }

    @Override
    public long outages() {
        return limiter.storeStatus().outages();
    }

    @Override
    public void close() {
        store.close();
    }

    private static Answer answer(Decision decision) {
        assertThat(decision.degraded()).as("decided without Redis").isFalse();
        return new Answer(
                decision.allowed(),
                decision.remaining(),
                decision.retryAfter(),
                decision.resetAfter(),
                decision.budget().banned());
    }
}
