package dev.ratelimit;

import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The one way from charges to a decision: finds each caller's quota, asks the store, and tells the listener. */
final class Decider {
    private static final System.Logger LOG = System.getLogger(RateLimiter.class.getName());

    /** Keeps one decision's work on Redis short. */
    private static final int MAX_CHARGES = 100;

    /** What becomes of the charges. */
    enum Intent {
        PEEK,
        CHARGE,
        /** As {@code CHARGE}, but provisional on the policies that count how work ends. */
        ATTEMPT
    }

    private final PolicyRegistry policies;
    private final UnknownNames unknownNames;
    private final Store store;
    private final @Nullable DecisionListener listener;
    private final AtomicBoolean listenerHasFailed = new AtomicBoolean();

    Decider(PolicyRegistry policies, Store store, @Nullable DecisionListener listener) {
        this.policies = policies;
        this.unknownNames = new UnknownNames(policies);
        this.store = store;
        this.listener = listener;
    }

    CompletableFuture<Decision> decide(
            List<Charge> charges, Intent intent, long patienceMicros, @Nullable Decision earlier) {
        if (charges.size() > MAX_CHARGES) {
            throw new IllegalArgumentException(
                    "One decision takes at most " + MAX_CHARGES + " charges, but got " + charges.size());
        }
        StoreCharge[] claims = new StoreCharge[charges.size()];
        Caller[] callers = new Caller[claims.length];
        int count = 0;
        for (int i = 0; i < claims.length; i++) {
            Charge charge = charges.get(i);
            StoreCharge claim = claim(charge, intent, patienceMicros);
            if (claim != null && !mergeInto(claims, count, claim)) {
                claims[count] = claim;
                callers[count++] = charge.caller();
            }
        }
        long waited = earlier == null ? 0 : earlier.waitedNanos();
        if (count == 0) {
            return CompletableFuture.completedFuture(new Decision(List.of(), earlier, waited));
        }
        List<StoreCharge> asked = count == 1 ? List.of(claims[0]) : List.of(Arrays.copyOf(claims, count));
        CompletableFuture<List<ChargeResult>> answered =
                Blocks.decide(store, new StoreRequest(asked, intent == Intent.PEEK, waited));
        if (answered.isDone()) {
            return CompletableFuture.completedFuture(conclude(answered.join(), callers, intent, earlier, waited));
        }
        long began = System.nanoTime();
        return answered.thenApply(
                answers -> conclude(answers, callers, intent, earlier, waited + System.nanoTime() - began));
    }

    private @Nullable StoreCharge claim(Charge charge, Intent intent, long patienceMicros) {
        LivePolicy live = policies.get(charge.policy());
        if (live.mode() == Mode.OFF) {
            return null;
        }
        Policy policy = live.policy();
        Caller caller = charge.caller();
        unknownNames.check(caller);
        String key = policy.keyOf(caller);
        CompiledPolicy quota = live.quotaFor(caller, key);
        if (quota.rules().isEmpty()) {
            return null;
        }
        return new StoreCharge(
                quota,
                key,
                policy.count() == Count.COST ? Charge.capped(charge.cost()) : 1,
                Math.min(patienceMicros, quota.maxWaitMicros()),
                intent == Intent.ATTEMPT && policy.count().dependsOnEnding());
    }

    /** Two charges on one budget must fit together, so they become one. */
    private static boolean mergeInto(StoreCharge[] claims, int count, StoreCharge claim) {
        for (int i = 0; i < count; i++) {
            StoreCharge other = claims[i];
            if (other.quota().policy() == claim.quota().policy()
                    && other.caller().equals(claim.caller())) {
                long cost = Charge.capped(other.cost() + claim.cost());
                claims[i] =
                        new StoreCharge(other.quota(), other.caller(), cost, other.patienceMicros(), other.attempt());
                return true;
            }
        }
        return false;
    }

    private Decision conclude(
            List<ChargeResult> answers, Caller[] callers, Intent intent, @Nullable Decision earlier, long waitedNanos) {
        if (listener != null && intent != Intent.PEEK) {
            for (int i = 0; i < answers.size(); i++) {
                tell(listener, answers.get(i), callers[i]);
            }
        }
        return new Decision(answers, earlier, waitedNanos);
    }

    private void tell(DecisionListener target, ChargeResult answer, Caller caller) {
        try {
            target.decided(answer.claim().quota().policy(), caller, answer.outcome());
        } catch (RuntimeException e) {
            LOG.log(listenerHasFailed.getAndSet(true) ? Level.DEBUG : Level.WARNING, "The decision listener failed", e);
        }
    }
}
