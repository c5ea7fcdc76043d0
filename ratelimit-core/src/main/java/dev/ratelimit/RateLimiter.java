package dev.ratelimit;

import dev.ratelimit.Decider.Purpose;
import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.store.CallerThread;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.PageStore;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.text.Durations;
import dev.ratelimit.text.Names;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether callers are within their policies. Safe for any number of threads.
 *
 * <pre>{@code
 * RateLimiter limiter = RateLimiter.builder(MemoryStore.create()).policy(Policy.of("payments", "5/h")).build();
 * limiter.tryAcquire("payments", cardNumber).orThrow();
 * }</pre>
 *
 * <p>No decision fails because Redis does, or waits for a silent Redis past the store's timeout. Naming a policy that
 * does not exist throws {@link IllegalArgumentException}.
 */
public final class RateLimiter {
    private final Store store;
    private final boolean enabled;
    private final Executor executor;
    private final CallerHasher hasher;
    private final PolicyRegistry policies;
    private final PoliciesInUse inUse;
    private final Decider decider;
    private final Corrections corrections;
    private final Reserver reserver;
    private final Overrides overrides;

    private RateLimiter(Builder builder) {
        store = builder.store;
        enabled = builder.enabled;
        executor = builder.executor;
        hasher = new CallerHasher(builder.keySecret);
        policies = new PolicyRegistry(hasher, builder.clock);
        builder.policies.forEach(policies::add);
        inUse = new PoliciesInUse(policies);
        store.sharePoliciesInUse(inUse::ids);
        decider = new Decider(policies, inUse, store, enabled, builder.listeners);
        corrections = new Corrections(store);
        reserver = new Reserver(decider, corrections, new HoldRenewer(store));
        overrides = new Overrides(policies, store.overrideStore(), hasher, builder.clock);
    }

    /** Starts a limiter on a store, which stays the caller's to close. */
    public static Builder builder(Store store) {
        return new Builder(store);
    }

    /** Takes one token if it is there now. */
    public Decision tryAcquire(String policy, String callerId) {
        return tryAcquire(policy, callerId, 1);
    }

    public Decision tryAcquire(String policy, String callerId, long cost) {
        return tryAcquire(policy, Caller.of(callerId), cost);
    }

    public Decision tryAcquire(String policy, Caller caller) {
        return tryAcquire(policy, caller, 1);
    }

    public Decision tryAcquire(String policy, Caller caller, long cost) {
        return tryAcquire(List.of(Charge.of(policy, caller, cost)));
    }

    /** Takes all of up to 100 charges, or none. It never queues, and takes no permit under a concurrency limit. */
    public Decision tryAcquire(List<Charge> charges) {
        return decider.announce(decide(charges, Purpose.CHARGE, Duration.ZERO));
    }

    public CompletableFuture<Decision> tryAcquireAsync(String policy, String callerId) {
        return tryAcquireAsync(policy, callerId, 1);
    }

    public CompletableFuture<Decision> tryAcquireAsync(String policy, String callerId, long cost) {
        return tryAcquireAsync(List.of(Charge.of(policy, callerId, cost)));
    }

    /** As {@link #tryAcquire(List)}, without blocking. It completes on the {@linkplain Builder#executor executor}. */
    public CompletableFuture<Decision> tryAcquireAsync(List<Charge> charges) {
        return decider.decide(charges, Purpose.CHARGE, Duration.ZERO, Decision.unlimited(), executor)
                .thenApply(decider::announce);
    }

    public Decision acquire(String policy, String callerId, Duration timeout) throws InterruptedException {
        return acquire(policy, callerId, 1, timeout);
    }

    public Decision acquire(String policy, String callerId, long cost, Duration timeout) throws InterruptedException {
        return acquire(List.of(Charge.of(policy, callerId, cost)), timeout);
    }

    /**
     * Blocks until the charges are taken, or refuses as soon as it is clear that they cannot be within the timeout.
     * Callers keep their order only within a policy's max-wait. On a policy with a ban, asking too early starts it.
     */
    public Decision acquire(List<Charge> charges, Duration timeout) throws InterruptedException {
        long started = System.nanoTime();
        Duration left = timeout;
        while (true) {
            Decision decision = decider.announce(decide(charges, Purpose.CHARGE, left));
            if (decision.allowed()) {
                awaitTurn(decision);
                return decision;
            }
            if (decision.refusal() == Refusal.COST_EXCEEDS_LIMIT
                    || decision.refusal() == Refusal.BLOCKED
                    || decision.untilTurn().compareTo(timeout.minusNanos(System.nanoTime() - started)) > 0) {
                return decision;
            }
            TimeUnit.NANOSECONDS.sleep(decision.retryAfter().toNanos());
            left = timeout.minusNanos(System.nanoTime() - started);
        }
    }

    /**
     * Starts work that {@link #finish} ends: the way to count failures or successes, and to take a permit under a
     * concurrency limit. If it lacks only tokens that other attempts hold, it waits for them.
     */
    public Decision attempt(List<Charge> charges) {
        return reserve(Decision.unlimited(), charges, Duration.ZERO, true);
    }

    /**
     * One step of deciding a request whose callers become known in stages. It never sleeps. If it refuses, the earlier
     * steps are refunded. If it admits, call {@link #awaitTurn} before the work and {@link #finish} after it.
     *
     * @param earlier the last step's decision, which admitted; {@link Decision#unlimited} for the first step
     * @param maxWait how long the request can queue for its tokens, within each policy's max-wait
     * @return the decision on all steps so far
     */
    public Decision reserve(Decision earlier, List<Charge> charges, Duration maxWait) {
        return reserve(earlier, charges, maxWait, false);
    }

    /** As {@link #reserve}, without blocking. Cancelling the result refunds all of the request's steps. */
    public CompletableFuture<Decision> reserveAsync(Reservation step) {
        return reserver.reserve(step);
    }

    /** Sleeps for the decision's {@linkplain Decision#delay delay}. If interrupted, it refunds the charges. */
    public void awaitTurn(Decision decision) throws InterruptedException {
        try {
            TimeUnit.NANOSECONDS.sleep(decision.delay().toNanos());
        } catch (InterruptedException e) {
            refund(decision);
            throw e;
        }
    }

    /**
     * Ends the work: frees its permits, and refunds the policies that do not count this ending. Only the first call has
     * an effect.
     */
    public void finish(Decision decision, Ending ending) {
        corrections.apply(decision, (receipts, adjustments) -> receipts.finish(null, ending, adjustments));
    }

    /** As {@link #finish(Decision, Ending)}, for one policy whose attempt ends before the rest of the work. */
    public void finish(Decision decision, String policy, Ending ending) {
        if (enabled) {
            Policy only = policy(policy);
            corrections.apply(decision, (receipts, adjustments) -> receipts.finish(only, ending, adjustments));
        }
    }

    /**
     * Replaces the cost that was charged with the real one, on the policies that count cost. The difference is
     * refunded, or owed and so delays later requests. Any thread may call it, at any time; it does not block.
     */
    public void settle(Decision decision, long cost) {
        settleOn(decision, null, cost);
    }

    /** As {@link #settle(Decision, long)}, on one policy. */
    public void settle(Decision decision, String policy, long cost) {
        settleOn(decision, enabled ? policies.get(policy).policy() : null, cost);
    }

    /** Refunds everything that the decision charged, for work that was not done. */
    public void refund(Decision decision) {
        corrections.apply(decision, Receipts::refund);
    }

    /**
     * Closes a budget on every instance for at least so long, as when a partner answers with {@code Retry-After}. A
     * reservation waits for a pause that ends within its max-wait. It does not block.
     *
     * @throws IllegalArgumentException unless the policy is {@linkplain Policy.Builder#pausable pausable}
     */
    public void pause(String policy, Caller caller, Duration duration) {
        if (!enabled) {
            return;
        }
        LivePolicy live = policies.get(policy);
        if (!live.policy().isPausable()) {
            throw new IllegalArgumentException("The policy " + Names.quote(policy) + " is not pausable");
        }
        String key = live.policy().keyOf(caller);
        long micros = Durations.toMicros(Collections.min(List.of(duration, Durations.LONGEST)));
        store.pause(StoreCharge.of(live.compiledFor(caller, key), key, 0), Math.max(0, micros));
    }

    /** How much longer a budget is paused or banned. It completes on the executor, unless it is complete already. */
    public CompletableFuture<Duration> pausedFor(String policy, Caller caller, Executor completeOn) {
        return decider.decide(
                        List.of(Charge.of(policy, caller, 0)),
                        Purpose.PEEK,
                        Duration.ZERO,
                        Decision.unlimited(),
                        completeOn)
                .thenApply(decision -> Durations.ofMicros(decision.results().stream()
                        .filter(ChargeResult::vetoes)
                        .mapToLong(ChargeResult::banLeftMicros)
                        .sum()));
    }

    /** Says whether one token is there, and how many are left, without charging. */
    public Decision peek(String policy, String callerId) {
        return peek(policy, Caller.of(callerId));
    }

    public Decision peek(String policy, Caller caller) {
        return peek(List.of(Charge.of(policy, caller, 1)));
    }

    /** What {@link #tryAcquire(List)} would decide, with the tokens that are left now. */
    public Decision peek(List<Charge> charges) {
        return decide(charges, Purpose.PEEK, Duration.ZERO);
    }

    public boolean reset(String policy, String callerId) {
        return reset(policy, Caller.of(callerId));
    }

    /**
     * Forgets a caller's usage and lifts its ban.
     *
     * @return false if Redis was not reached, so that only this instance's outage budget was reset
     */
    public boolean reset(String policy, Caller caller) {
        if (!enabled) {
            return true;
        }
        LivePolicy live = policies.get(policy);
        String key = live.policy().keyOf(caller);
        return succeeds(store.reset(StoreCharge.of(live.everySlotOf(caller, key), key, 0)));
    }

    /** Resets every caller of one policy. It scans Redis's keys, so it can take longer than the timeout. */
    public boolean resetAll(String policy) {
        return !enabled || succeeds(store.resetAll(policies.get(policy).policy()));
    }

    /** Resets every caller of every policy. */
    public boolean resetAll() {
        return policies().stream().map(policy -> resetAll(policy.name())).reduce(true, Boolean::logicalAnd);
    }

    /** Adds a policy to a running limiter. */
    public void addPolicy(Policy policy) {
        policies.add(policy);
    }

    /**
     * Swaps some policies for others, all or none. One that keeps its name keeps its usage and overrides. One that is
     * left out is no longer listed, but still answers to its name, since work that is under way may yet use that.
     *
     * @throws InvalidPolicyException if an incoming policy has the name of one that stays
     */
    public void replacePolicies(Collection<Policy> outgoing, Collection<Policy> incoming) {
        policies.replacePolicies(outgoing, incoming);
    }

    /**
     * Says that this instance may never use a policy that it has, as with a worker's policy in shared configuration.
     * Until its first decision on it, it is not among the instances that share the policy's limits in an outage.
     */
    public void mayNotUse(String policy) {
        inUse.awaitFirstUse(policy(policy));
    }

    /** The policies as they were given, without overrides. */
    public List<Policy> policies() {
        return policies.all();
    }

    public Policy policy(String name) {
        return policies.get(name).policy();
    }

    /** The policy's mode now, after overrides. */
    public Mode modeOf(String policy) {
        return enabled ? policies.get(policy).mode() : Mode.OFF;
    }

    /** The policy's limits now, after overrides, for a caller on none of its plans. */
    public List<Limit> limitsOf(String policy) {
        return policies.get(policy).limits();
    }

    /** The hash that stands for this caller in Redis keys and overrides. */
    public String fingerprint(String policy, Caller caller) {
        return hasher.fingerprint(policy(policy).keyOf(caller));
    }

    public Overrides overrides() {
        return overrides;
    }

    public StoreStatus storeStatus() {
        return store.status();
    }

    /**
     * For the starter's endpoint: where instances add up their figures. Empty if the store is not shared.
     *
     * @hidden
     */
    @SuppressWarnings("InvalidBlockTag") // As on Store.
    public Optional<PageStore> sharedPages() {
        return store.sharedPages();
    }

    private Decision decide(List<Charge> charges, Purpose purpose, Duration maxWait) {
        CallerThread thread = new CallerThread();
        return thread.await(decider.decide(charges, purpose, maxWait, Decision.unlimited(), thread));
    }

    private Decision reserve(Decision earlier, List<Charge> charges, Duration maxWait, boolean waitsForHolds) {
        CallerThread thread = new CallerThread();
        return thread.await(
                reserveAsync(new Reservation(earlier, charges, maxWait, true, () -> waitsForHolds, thread)));
    }

    private void settleOn(Decision decision, @Nullable Policy only, long cost) {
        Charge.requireCost(cost);
        corrections.apply(decision, (receipts, adjustments) -> receipts.settle(only, Charge.capped(cost), adjustments));
    }

    private static boolean succeeds(CompletableFuture<Void> work) {
        return work.handle((done, failure) -> failure == null).join();
    }

    /** Collects a limiter's settings. All are optional. */
    public static final class Builder {
        private final Store store;
        private final List<Policy> policies = new ArrayList<>();
        private boolean enabled = true;
        private String keySecret = "";
        private Clock clock = Clock.systemUTC();

        /** Handed the pool itself, {@code CompletableFuture} starts a thread for each task on up to two cores. */
        @SuppressWarnings("UnnecessaryMethodReference")
        private Executor executor = ForkJoinPool.commonPool()::execute;

        private final List<DecisionEventListener> listeners = new ArrayList<>();

        private Builder(Store store) {
            this.store = store;
        }

        public Builder policy(Policy policy) {
            policies.add(policy);
            return this;
        }

        /** A limiter that is not enabled admits everything, under any policy name, and never asks its store. */
        public Builder enabled(boolean enabled) {
            this.enabled = enabled;
            return this;
        }

        /** Keys the hash of caller ids, for ids that could be guessed. All instances need the same one. */
        public Builder keySecret(String keySecret) {
            this.keySecret = keySecret;
            return this;
        }

        /** The clock by which overrides lapse. Usage is timed by the store's. */
        public Builder clock(Clock clock) {
            this.clock = clock;
            return this;
        }

        /** Where non-blocking decisions complete. The default is the common pool. */
        public Builder executor(Executor executor) {
            this.executor = executor;
            return this;
        }

        /** Adds a listener. */
        public Builder listener(DecisionListener listener) {
            return eventListener(event -> listener.decided(event.policy(), event.caller(), event.outcome()));
        }

        /** Adds a listener that is also told the limits, what is left of them, and the route. */
        public Builder eventListener(DecisionEventListener listener) {
            listeners.add(listener);
            return this;
        }

        public RateLimiter build() {
            return new RateLimiter(this);
        }
    }
}
