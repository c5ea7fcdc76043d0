package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimitContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One request's or call's dealings with the limiter: {@link #add} each policy, {@link #decide}, do the work, and {@link
 * #finish}. Where callers become known in stages, add and decide again. A policy is charged once. It outlives the work
 * as its {@link RateLimitContext}, and so keeps no reference to a request.
 */
public class Admission implements RateLimitContext {
    /** A policy's charge, and whose place in the waiting room it would take. */
    static final class Entry {
        final KeyedPolicy policy;
        final Caller waiter;
        Charge charge;
        boolean reserved;

        Entry(KeyedPolicy policy, Charge charge, Caller waiter) {
            this.policy = policy;
            this.charge = charge;
            this.waiter = waiter;
        }
    }

    protected final RateLimiter limiter;
    final Admissions shared;
    private final List<Entry> entries = new ArrayList<>(4);
    private final AtomicBoolean reported = new AtomicBoolean();
    private volatile Decision decision = Decision.unlimited();
    private volatile boolean failed;

    public Admission(Admissions shared) {
        this.shared = shared;
        this.limiter = shared.limiter;
    }

    public final void add(KeyedPolicy policy, KeySource keys, long cost) {
        add(policy, policy.callerIn(keys), cost);
    }

    public final void add(KeyedPolicy policy, Caller caller, long cost) {
        if (!has(policy)) {
            entries.add(new Entry(policy, Charge.of(policy.name(), caller, cost), waiterOn(policy, caller)));
        }
    }

    public final boolean has(KeyedPolicy policy) {
        for (int i = 0; i < entries.size(); i++) {
            if (entries.get(i).policy.policy() == policy.policy()) {
                return true;
            }
        }
        return false;
    }

    /**
     * Takes the charges that are pending, all or none, and completes on the executor once the work may start or is
     * refused. No thread sleeps meanwhile. A refusal, or cancelling the result, refunds all earlier stages too.
     */
    public final CompletableFuture<Decision> decide(Executor executor) {
        return pending().isEmpty()
                ? CompletableFuture.completedFuture(decision)
                : new PendingDecision(this, executor).start();
    }

    /** Refuses the work on a decision that the application asked for itself. */
    public final void refuse(Decision refusal) {
        refund();
        decision = refusal;
    }

    /** Refunds the policies that do not count this ending. After {@link #failed}, the ending is a failure. */
    public final void finish(Ending ending) {
        if (decision.allowed() && countsEndings()) {
            limiter.finish(decision, failed ? Ending.FAILURE : ending);
        }
    }

    /** Tells the listeners of the decision. Only the first call after a policy was met has an effect. */
    public final void report(Supplier<@Nullable String> route) {
        if ((!decision.allowed() || !entries.isEmpty()) && !reported.getAndSet(true)) {
            shared.report(route, decision);
        }
    }

    @Override
    public final Decision decision() {
        return decision;
    }

    @Override
    public final void failed() {
        failed = true;
    }

    @Override
    public final void settle(long cost) {
        limiter.settle(decision, cost);
    }

    @Override
    public final void settle(String policy, long cost) {
        limiter.settle(decision, policy, cost);
    }

    protected final boolean countsEndings() {
        return entries.stream().anyMatch(entry -> entry.policy.policy().count().dependsOnEnding());
    }

    protected final boolean hasFailed() {
        return failed;
    }

    /** Whose places in the waiting room a charge takes. All spellings of a parameter share one caller's. */
    protected Caller waiterOn(KeyedPolicy policy, Caller caller) {
        return policy.key().has(Key.Kind.PARAM) ? caller.withId(Key.fold(caller.id())) : caller;
    }

    /**
     * Gives each charge the cost that {@code owed} returns for its policy and its cost so far, or drops it for null. If
     * any changes, all are refunded and pending again, so that they are still taken together.
     */
    protected final void revise(BiFunction<KeyedPolicy, Long, @Nullable Long> owed) {
        for (Entry entry : List.copyOf(entries)) {
            Long cost = owed.apply(entry.policy, entry.charge.cost());
            if (cost == null) {
                refund();
                entries.remove(entry);
            } else if (cost != entry.charge.cost()) {
                refund();
                entry.charge = Charge.of(entry.charge.policy(), entry.charge.caller(), cost);
            }
        }
    }

    List<Entry> pending() {
        List<Entry> pending = new ArrayList<>(entries);
        pending.removeIf(entry -> entry.reserved);
        return pending;
    }

    void reserved(List<Entry> step, Decision result) {
        step.forEach(entry -> entry.reserved = true);
        decision = result;
    }

    /** Hands everything back. The charges are pending again. */
    protected final void refund() {
        limiter.refund(decision);
        decision = Decision.unlimited();
        entries.forEach(entry -> entry.reserved = false);
    }
}
