package dev.ratelimit;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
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

    private final PolicyBook policies;
    private final UnknownPlans unknownPlans;
    private final Store store;
    private final @Nullable DecisionListener listener;
    private final AtomicBoolean listenerHasFailed = new AtomicBoolean();

    Decider(PolicyBook policies, Store store, @Nullable DecisionListener listener) {
        this.policies = policies;
        this.unknownPlans = new UnknownPlans(policies);
        this.store = store;
        this.listener = listener;
    }

    CompletableFuture<Decision> decide(
            List<Charge> charges, Intent intent, long patienceMicros, @Nullable Decision earlier) {
        if (charges.size() > MAX_CHARGES) {
            throw new IllegalArgumentException(
                    "One decision takes at most " + MAX_CHARGES + " charges, but got " + charges.size());
        }
        List<Claim> claims = new ArrayList<>(charges.size());
        List<Caller> callers = new ArrayList<>(charges.size());
        for (Charge charge : charges) {
            Claim claim = claim(charge, intent, patienceMicros);
            if (claim != null && !mergeInto(claims, claim)) {
                claims.add(claim);
                callers.add(charge.caller());
            }
        }
        long waited = earlier == null ? 0 : earlier.waitedNanos();
        if (claims.isEmpty()) {
            return CompletableFuture.completedFuture(new Decision(List.of(), earlier, waited));
        }
        CompletableFuture<List<Answer>> answered = store.decide(new Ask(claims, intent == Intent.PEEK, waited));
        if (answered.isDone()) {
            return CompletableFuture.completedFuture(conclude(answered.join(), callers, intent, earlier, waited));
        }
        long asked = System.nanoTime();
        return answered.thenApply(
                answers -> conclude(answers, callers, intent, earlier, waited + System.nanoTime() - asked));
    }

    private @Nullable Claim claim(Charge charge, Intent intent, long patienceMicros) {
        LivePolicy live = policies.get(charge.policy());
        if (live.mode() == Mode.OFF) {
            return null;
        }
        Policy policy = live.policy();
        Caller caller = charge.caller();
        if (caller.plan() != null) {
            unknownPlans.check(caller.plan());
        }
        String key = policy.keyOf(caller);
        Quota quota = live.quotaFor(caller, key);
        if (quota.rules().isEmpty()) {
            return null;
        }
        return new Claim(
                quota,
                key,
                policy.count() == Count.COST ? Charge.capped(charge.cost()) : 1,
                Math.min(patienceMicros, quota.maxWaitMicros()),
                intent == Intent.ATTEMPT && policy.count().dependsOnEnding());
    }

    /** Two charges on one budget must fit together, so they become one. */
    private static boolean mergeInto(List<Claim> claims, Claim claim) {
        for (int i = 0; i < claims.size(); i++) {
            Claim other = claims.get(i);
            if (other.quota().policy() == claim.quota().policy()
                    && other.caller().equals(claim.caller())) {
                long cost = Charge.capped(other.cost() + claim.cost());
                claims.set(i, new Claim(other.quota(), other.caller(), cost, other.patienceMicros(), other.attempt()));
                return true;
            }
        }
        return false;
    }

    private Decision conclude(
            List<Answer> answers, List<Caller> callers, Intent intent, @Nullable Decision earlier, long waitedNanos) {
        if (listener != null && intent != Intent.PEEK) {
            for (int i = 0; i < answers.size(); i++) {
                tell(listener, answers.get(i), callers.get(i));
            }
        }
        return new Decision(answers, earlier, waitedNanos);
    }

    private void tell(DecisionListener target, Answer answer, Caller caller) {
        try {
            target.decided(answer.claim().quota().policy(), caller, answer.outcome());
        } catch (RuntimeException e) {
            LOG.log(listenerHasFailed.getAndSet(true) ? Level.DEBUG : Level.WARNING, "The decision listener failed", e);
        }
    }
}
