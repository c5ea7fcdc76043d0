package dev.ratelimit;

import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledPolicy;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One policy's verdict on one request or call. Its figures are worked out only when they are asked for. */
public final class DecisionEvent {
    private final Decision decision;
    private final ChargeResult result;
    private final Caller caller;
    private final Supplier<@Nullable String> route;
    private final Store store;

    DecisionEvent(
            Decision decision, ChargeResult result, Caller caller, Supplier<@Nullable String> route, Store store) {
        this.decision = decision;
        this.result = result;
        this.caller = caller;
        this.route = route;
        this.store = store;
    }

    public Policy policy() {
        return result.charge().policy();
    }

    /** Its id may be a secret, such as an API key. Log the {@link #fingerprint}. */
    public Caller caller() {
        return caller;
    }

    /** The hash that stands for the caller in Redis, in the log and in the endpoint. */
    public String fingerprint() {
        return result.charge().callerHash();
    }

    /** Which of the store's shards keeps the caller's usage, for {@link Caller#byFingerprint}. */
    public int shard() {
        return store.shardOf(result.charge());
    }

    /**
     * Hashes of the patterns, such as {@code acme+*}, that would match the caller, for {@link Caller#byFingerprint}.
     */
    public String groups() {
        return CallerOverrides.groupsOf(
                caller, policy(), result.charge().compiled().hasher());
    }

    public long cost() {
        return result.charge().cost();
    }

    /** This policy's own verdict. Another policy may still refuse the request. */
    public Outcome outcome() {
        return decision.outcomeOf(result);
    }

    /** Whether this policy refuses the request, or would if it were not in shadow. */
    public boolean isRefusal() {
        return result.refuses();
    }

    /** Such as {@code GET /v1/items/{id}}, or null for a call of the Java API. Ask while the listener runs. */
    public @Nullable String route() {
        return route.get();
    }

    /** Where the caller stands on each of this policy's limits. */
    public List<Budget> budgets() {
        return IntStream.range(0, Budgets.countIn(result))
                .mapToObj(i -> Budgets.of(result, i))
                .toList();
    }

    /** The limit that refuses, or else the one with the fewest tokens left. Null if no usage was read. */
    public @Nullable Budget budget() {
        return Decision.mostTelling(null, result);
    }

    /** The highest share, from 0 to 1, that the caller has used of any limit. NaN for a block, and without Redis. */
    public double usage() {
        CompiledPolicy compiled = result.charge().compiled();
        if (result.source().isDegraded() || Budgets.countIn(result) == 0 || compiled.isBlocked()) {
            return Double.NaN;
        }
        Limit concurrency = compiled.concurrency();
        double highest = concurrency == null ? 0 : share(result.placesLeft(), concurrency.capacity());
        for (int i = 0; i < result.limits().size(); i++) {
            highest = Math.max(
                    highest,
                    share(
                            result.limits().get(i).remaining(),
                            compiled.limits().get(i).capacity()));
        }
        return highest;
    }

    /** The verdict of all policies that have been checked for the request so far. */
    public Decision decision() {
        return decision;
    }

    private static double share(long remaining, long capacity) {
        return (double) Math.max(0, capacity - Math.max(0, remaining)) / capacity;
    }
}
