package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Reservation;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.policy.PolicyCharge.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One request's or call's dealings with the limiter: {@link #add} each policy, {@link #decide}, do the work, and {@link
 * #finish}. Where callers become known in stages, add and decide again. A policy is charged once. It outlives the work
 * as its {@link RateLimitContext}, and so keeps no reference to a request.
 */
public class Admission implements RateLimitContext {
    protected final RateLimiter limiter;
    final Admissions shared;
    private final List<PolicyCharge> charges = new ArrayList<>(4);
    private volatile Decision decision = Decision.unlimited();
    private volatile @Nullable Future<?> deciding;
    private volatile boolean failed;
    private volatile boolean userStoreFailed;
    private volatile boolean stale;
    private volatile boolean reported;

    /** Whether charges were reserved as holds, which a last stage or the ending has yet to confirm. */
    private boolean provisional;

    /** Tells the decision listeners of the stages that were admitted while a revision was expected. */
    private @Nullable List<Runnable> unannounced;

    /** Whether a leaky bucket's turn is taken at once, since the work may end before its last stage. */
    protected boolean takesTurnsEarly;

    public Admission(Admissions shared) {
        this.shared = shared;
        this.limiter = shared.limiter;
    }

    public final void add(KeyedPolicy policy, KeySource keys, long cost) {
        add(policy, policy.callerIn(keys), cost);
    }

    public final void add(KeyedPolicy policy, Caller caller, long cost) {
        if (!has(policy.policy())) {
            charges.add(new PolicyCharge(policy, caller, cost, waiterOn(policy, caller)));
        }
    }

    public final boolean has(Policy policy) {
        for (int i = 0; i < charges.size(); i++) {
            if (charges.get(i).policy == policy) {
                return true;
            }
        }
        return false;
    }

    /**
     * Takes the pending charges, all or none, and completes on the executor once the work may start or is refused. No
     * thread sleeps meanwhile. A refusal, or cancelling the result, refunds all earlier stages too.
     */
    public final CompletableFuture<Decision> decide(Executor executor) {
        return decide(true, executor, null);
    }

    /**
     * As {@link #decide(Executor)}, for one of several stages.
     *
     * @param last false if a later stage may still refuse the work, so that these charges are only held
     * @param hungUp polled on the executor during a wait, for a server that tells nobody; true cancels the result
     */
    protected final CompletableFuture<Decision> decide(
            boolean last, Executor executor, @Nullable BooleanSupplier hungUp) {
        if (!(last && provisional) && due(last).isEmpty()) {
            return CompletableFuture.completedFuture(decision);
        }
        PendingDecision pending = new PendingDecision(this, last, executor, hungUp);
        deciding = pending;
        pending.reserve();
        return pending;
    }

    /** Refuses the work on a decision that the application asked for itself. */
    public final void refuse(Decision refusal) {
        announce();
        refund();
        decision = refusal;
    }

    /** Notes an exception from the work. If it says how authentication went, that outranks the ending. */
    public final void threw(Throwable thrown) {
        Ending ending = Users.endingOf(thrown);
        userStoreFailed |= ending == Ending.ERROR;
        if (ending == Ending.FAILURE) {
            failed();
        }
    }

    /**
     * Call once when the work has ended, or was refused. It confirms what is held, and refunds the policies that do not
     * count this ending. A policy that counts bad credentials ignores the ending: only {@link #failed} counts there.
     */
    public final synchronized void finish(Ending given) {
        announce();
        Ending ending = failed ? Ending.FAILURE : userStoreFailed ? Ending.ERROR : given;
        for (PolicyCharge charge : charges) {
            if (!decision.allowed()) {
                // A refusal refunds everything, but a guess that was checked before it must still count.
                if (failed && charge.policy.count().countsFailures()) {
                    chargeLate(charge, ending);
                }
            } else if (charge.prefersLastStage() && charge.state == State.PENDING) {
                chargeLate(charge, ending);
            }
        }
        if (decision.allowed()
                && (provisional || countsEndings() || ending == Ending.REFUNDED || decision.hasHolds())) {
            endAttempts(policy -> true);
            limiter.finish(decision, ending);
        }
    }

    /** Tells the listeners of the decision. Only the first call after a policy was met has an effect. */
    public final void report(Supplier<@Nullable String> route) {
        synchronized (this) {
            if (reported || (decision.allowed() && charges.isEmpty() && decision == Decision.unlimited())) {
                return;
            }
            reported = true;
            announce();
        }
        shared.report(route, decision);
    }

    /** Notes that the work itself has charged a policy through the Java API, which may outdate {@link #decision}. */
    public final void charged(Policy policy) {
        Future<?> own = deciding;
        if (own != null && own.isDone() && has(policy)) {
            stale = true;
        }
    }

    /** Whether the work has changed its budgets since they were decided or {@linkplain #peek peeked} at. */
    public final boolean isStale() {
        return stale;
    }

    @Override
    public final Decision decision() {
        return decision;
    }

    @Override
    public final void failed() {
        failed = true;
        endAttempts(policy -> true);
    }

    @Override
    public final void settle(long cost) {
        limiter.settle(decision, cost);
        stale = true;
    }

    @Override
    public final void settle(String policy, long cost) {
        limiter.settle(decision, policy, cost);
        stale = true;
    }

    /** Asks the store for the budgets as they are now, and blocks until it answers. */
    protected final Decision peek() {
        stale = false;
        return limiter.peek(charges.stream()
                .limit(PendingDecision.MAX_CHARGES)
                .map(owed -> owed.keyed.charge(owed.charge.caller(), 0))
                .toList());
    }

    protected final boolean countsEndings() {
        return any(charge -> charge.policy.count().dependsOnEnding());
    }

    /** Whether a leaky bucket's turn would wait for the last stage. */
    protected final boolean hasTurnToTake() {
        return any(PolicyCharge::prefersLastStage);
    }

    protected final boolean hasRefundStatuses() {
        return any(charge -> !charge.keyed.refundOn().codes().isEmpty());
    }

    protected final boolean hasFailed() {
        return failed;
    }

    protected final boolean hasUserStoreFailed() {
        return userStoreFailed;
    }

    /** Ends the attempts on those of the policies that count bad credentials. A failure after that is charged anew. */
    protected final synchronized void endAttempts(Predicate<KeyedPolicy> which) {
        for (PolicyCharge charge : charges) {
            if (charge.policy.count() != Count.BAD_CREDENTIALS || !decision.allowed() || !which.test(charge.keyed)) {
                continue;
            }
            if (charge.state == State.RESERVED) {
                limiter.finish(decision, charge.policy.name(), failed ? Ending.FAILURE : Ending.SUCCESS);
                charge.state = failed ? State.FAILED : State.PASSED;
            } else if (charge.state == State.PASSED && failed) {
                chargeLate(charge, Ending.FAILURE);
                charge.state = State.FAILED;
            }
        }
    }

    /** Hands back the charges on some policies, given with their callers. Call it before {@link #finish}. */
    protected final void refundIf(BiPredicate<KeyedPolicy, Caller> which) {
        for (PolicyCharge charge : List.copyOf(charges)) {
            if (decision.allowed() && which.test(charge.keyed, charge.charge.caller())) {
                limiter.finish(decision, charge.policy.name(), Ending.REFUNDED);
                charges.remove(charge);
            }
        }
    }

    /** Whose places in the waiting room a charge takes. All spellings of a parameter share one caller's. */
    protected Caller waiterOn(KeyedPolicy policy, Caller caller) {
        return policy.key().has(Key.Kind.PARAM) ? caller.withId(Key.fold(caller.id())) : caller;
    }

    /** What the work is, for listeners: a route, a method or a pattern, and never a URL. */
    protected @Nullable String routeName() {
        return null;
    }

    /** How long the next stage may wait, within each policy's max-wait. */
    protected Duration longestWait() {
        return PendingDecision.ANY_WAIT;
    }

    /** Whether this stage's charges are likely to be {@linkplain #revise revised}, and so decided a second time. */
    protected boolean expectsRevision() {
        return false;
    }

    /** How long to wait for a place under a concurrency limit, whatever the policy's max-wait. */
    protected Duration placeWait() {
        return Duration.ZERO;
    }

    /** Whose places a wait for held tokens takes, where that is not the first charge's waiter. */
    protected @Nullable Caller holdWaiter() {
        return null;
    }

    /**
     * Gives each charge the cost that {@code owed} returns for its policy and its cost so far, or drops it for null. If
     * any changes, all are refunded and pending again, so that they are still taken together.
     */
    protected final void revise(BiFunction<KeyedPolicy, Long, @Nullable Long> owed) {
        for (PolicyCharge charge : List.copyOf(charges)) {
            Long cost = owed.apply(charge.keyed, charge.charge.cost());
            if (cost == null) {
                refund();
                charges.remove(charge);
            } else if (cost != charge.charge.cost()) {
                refund();
                charge.charge = charge.keyed.charge(charge.charge.caller(), cost);
            }
        }
    }

    /** The pending charges that a stage takes. */
    List<PolicyCharge> due(boolean last) {
        List<PolicyCharge> due = new ArrayList<>();
        for (PolicyCharge charge : charges) {
            if (charge.state == State.PENDING && (last || !charge.prefersLastStage() || takesTurnsEarly)) {
                due.add(charge);
            }
        }
        return due;
    }

    synchronized void reserved(List<PolicyCharge> step, Decision result, boolean confirmed) {
        step.forEach(charge -> charge.state = State.RESERVED);
        decision = result;
        provisional = !confirmed;
    }

    synchronized void announceLater(Runnable announcement) {
        if (unannounced == null) {
            unannounced = new ArrayList<>(2);
        }
        unannounced.add(announcement);
    }

    /** Hands everything back. The charges are pending again, and the listeners hear only of their next decision. */
    synchronized void refund() {
        unannounced = null;
        limiter.refund(decision);
        forgetDecision();
    }

    /** Makes the charges pending again, once their decision has been refunded or finished. */
    synchronized void forgetDecision() {
        decision = Decision.unlimited();
        provisional = false;
        charges.forEach(charge -> charge.state = State.PENDING);
    }

    /** Hands everything back for good, for work that will not be done. */
    synchronized void abandon() {
        announce();
        refund();
        charges.clear();
    }

    private synchronized void announce() {
        List<Runnable> due = unannounced;
        if (due != null) {
            unannounced = null;
            due.forEach(Runnable::run);
        }
    }

    private boolean any(Predicate<PolicyCharge> test) {
        for (int i = 0; i < charges.size(); i++) {
            if (test.test(charges.get(i))) {
                return true;
            }
        }
        return false;
    }

    /** Charges for work that has been done already, so nobody waits for the answer. */
    @SuppressWarnings({"FutureReturnValueIgnored", "UnnecessaryMethodReference"})
    private void chargeLate(PolicyCharge charge, Ending ending) {
        Executor executor = ForkJoinPool.commonPool()::execute;
        limiter.reserveAsync(new Reservation(
                        Decision.unlimited(),
                        List.of(charge.charge),
                        PendingDecision.ANY_WAIT,
                        true,
                        () -> true,
                        executor,
                        this::routeName,
                        Duration.ZERO,
                        Runnable::run))
                .thenAccept(late -> limiter.finish(late, ending));
    }
}
