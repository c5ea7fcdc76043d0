package dev.ratelimit;

import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.Hold;
import dev.ratelimit.store.Listeners;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import dev.ratelimit.store.StoreRequest.Intent;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The one way from charges to a decision: finds each caller's limits, asks the store, and tells the listeners. */
final class Decider {
    /** Keeps one decision's work on Redis short. */
    private static final int MAX_CHARGES = 100;

    /** What becomes of the charges. */
    enum Purpose {
        PEEK,
        /** They are final, and take no place under a concurrency limit. */
        CHARGE,
        /** They are for work that will be finished: they take places, and are held where the ending counts. */
        WORK,
        /** As {@code WORK}, and all are held, since a later stage may refuse the request. */
        EARLY_STAGE
    }

    private final PolicyRegistry policies;
    private final UnknownNames unknownNames;
    private final PoliciesInUse inUse;
    private final Store store;
    private final boolean enabled;
    private final Listeners<DecisionEventListener> listeners;

    Decider(
            PolicyRegistry policies,
            PoliciesInUse inUse,
            Store store,
            boolean enabled,
            List<DecisionEventListener> listeners) {
        this.policies = policies;
        this.inUse = inUse;
        this.unknownNames = new UnknownNames(policies);
        this.store = store;
        this.enabled = enabled;
        this.listeners = new Listeners<>("decision", listeners);
    }

    /** Unless it is complete already, the result completes on the executor. The listeners have yet to be told. */
    CompletableFuture<Decision> decide(
            List<Charge> charges, Purpose purpose, Duration maxWait, Decision earlier, Executor executor) {
        if (charges.size() > MAX_CHARGES) {
            throw new IllegalArgumentException(
                    "One decision takes at most " + MAX_CHARGES + " charges, but got " + charges.size());
        }
        long maxWaitMicros = maxWait.isZero() ? 0 : Math.max(0, TimeUnit.MICROSECONDS.convert(maxWait));
        StoreCharge[] compiled = new StoreCharge[enabled ? charges.size() : 0];
        Caller[] callers = new Caller[compiled.length];
        int count = 0;
        for (int i = 0; i < compiled.length; i++) {
            StoreCharge charge = compile(charges.get(i), purpose, maxWaitMicros);
            if (charge != null && !mergeInto(compiled, count, charge)) {
                compiled[count] = charge;
                callers[count++] = charges.get(i).caller();
            }
        }
        if (count == 0) {
            return CompletableFuture.completedFuture(new Decision(List.of(), callers, earlier));
        }
        List<StoreCharge> asked = count == 1 ? List.of(compiled[0]) : List.of(Arrays.copyOf(compiled, count));
        Intent intent = purpose == Purpose.PEEK ? Intent.PEEK : Intent.CHARGE;
        return Blocks.decide(store, new StoreRequest(asked, intent, executor))
                .thenApply(results -> new Decision(results, callers, earlier));
    }

    /** Tells the listeners of the decision's own step, and returns the decision. */
    Decision announce(Decision decision, Supplier<@Nullable String> route) {
        List<ChargeResult> results = decision.results();
        for (int i = 0; i < results.size() && !listeners.isEmpty(); i++) {
            DecisionEvent event = new DecisionEvent(decision, results.get(i), decision.callerOf(i), route, store);
            listeners.tell(listener -> listener.decided(event));
        }
        return decision;
    }

    Decision announce(Decision decision) {
        return announce(decision, Reservation.NO_ROUTE);
    }

    private @Nullable StoreCharge compile(Charge charge, Purpose purpose, long maxWaitMicros) {
        LivePolicy live = policies.get(charge);
        if (live.mode() == Mode.OFF) {
            return null;
        }
        Policy policy = live.policy();
        Caller caller = charge.caller();
        unknownNames.check(caller);
        if (purpose != Purpose.PEEK) {
            inUse.used(policy);
        }
        String key = policy.keyOf(caller);
        CompiledPolicy compiled = live.compiledFor(caller, key);
        if (compiled.isUnlimited()) {
            return null;
        }
        long cost = policy.count() == Count.COST ? Charge.capped(charge.cost()) : 1;
        Hold hold = holdFor(compiled, cost, purpose);
        if (hold.holdsTokens()) {
            compiled.expectHolds();
        }
        return new StoreCharge(
                compiled, key, cost, Math.min(maxWaitMicros, compiled.maxWaitMicros()), hold, compiled.readsHolds());
    }

    private static Hold holdFor(CompiledPolicy compiled, long cost, Purpose purpose) {
        if (purpose == Purpose.PEEK || purpose == Purpose.CHARGE) {
            return Hold.NONE;
        }
        Hold.Kind kind = Hold.Kind.NONE;
        if (cost > 0 && !compiled.limits().isEmpty()) {
            if (compiled.policy().count().dependsOnEnding()) {
                kind = Hold.Kind.ATTEMPT;
            } else if (purpose == Purpose.EARLY_STAGE && !compiled.isShadow()) {
                kind = Hold.Kind.STAGE;
            }
        }
        return Hold.of(kind, compiled.concurrency() != null);
    }

    /** Two charges on one budget must fit together, so they become one. */
    private static boolean mergeInto(StoreCharge[] charges, int count, StoreCharge added) {
        for (int i = 0; i < count; i++) {
            StoreCharge other = charges[i];
            if (other.isOnBudgetOf(added)) {
                long cost = Charge.capped(other.cost() + added.cost());
                charges[i] = new StoreCharge(
                        other.compiled(),
                        other.caller(),
                        cost,
                        other.maxWaitMicros(),
                        other.hold(),
                        other.readsHolds());
                return true;
            }
        }
        return false;
    }
}
