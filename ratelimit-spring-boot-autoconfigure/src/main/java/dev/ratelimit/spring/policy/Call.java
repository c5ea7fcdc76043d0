package dev.ratelimit.spring.policy;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Budget;
import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.store.CallerThread;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The {@link Admission} of one call of a method, or of one outgoing call. It has a single stage. */
public class Call extends Admission {
    /** What is called. Its {@code toString} names it in messages. */
    public interface Target {
        List<KeyedPolicy> policies();

        /** Whether this part of a key is read from the call itself, and not from the current request. */
        boolean gives(Key.Part part);

        @Nullable
        Caller callerOf(Key.Part part, KeyedPolicy policy);

        long cost();

        /** What refusals are listed under, such as {@code Mailer.send}. It must hold no URL or argument. */
        default @Nullable String routeName() {
            return null;
        }

        /** Makes the call's admission. */
        default Call open(Admissions shared, List<Owed> owed) {
            return new Call(shared, owed);
        }
    }

    /** What a call owes one policy. */
    public record Owed(KeyedPolicy policy, Caller caller, long cost) {}

    private @Nullable Target target;
    private final AtomicBoolean ended = new AtomicBoolean();

    protected Call(Admissions shared, List<Owed> owed) {
        super(shared);
        for (int i = 0; i < owed.size(); i++) {
            Owed each = owed.get(i);
            add(each.policy, each.caller, each.cost);
        }
    }

    final Call of(Target called) {
        target = called;
        return this;
    }

    @Override
    protected final @Nullable String routeName() {
        return target == null ? null : target.routeName();
    }

    /** Completes once the call may go ahead or is refused. Cancelling it refunds the call. */
    public CompletableFuture<Decision> admit(Executor executor) {
        return decide(executor);
    }

    /**
     * Gives up an admitted call's turn, so that it can be decided again. An empty token bucket gets no refund: its debt
     * is its queue, so the next call would be given a turn that another still holds.
     */
    protected final void startOver() {
        for (Budget budget : decision().budgets()) {
            if (budget.policy().algorithm() == Algorithm.TOKEN_BUCKET
                    && !budget.limit().isConcurrent()
                    && budget.remaining() == 0) {
                limiter.finish(decision(), budget.policy().name(), Ending.SUCCESS);
            }
        }
        limiter.finish(decision(), Ending.REFUNDED);
        forgetDecision();
    }

    /** As {@link #admit}, on this thread. An interrupt refunds the call. */
    public final Decision await() throws InterruptedException {
        CallerThread thread = new CallerThread();
        CompletableFuture<Decision> pending = admit(thread);
        try {
            return thread.awaitInterruptibly(pending);
        } catch (InterruptedException e) {
            pending.cancel(false);
            throw e;
        }
    }

    /** Ends the call, as a failure if it threw. */
    public final void end(@Nullable Throwable thrown) {
        if (thrown != null) {
            threw(thrown);
        }
        endAs(thrown == null ? Ending.SUCCESS : Ending.FAILURE);
    }

    /** Only the first ending counts. */
    public final void endAs(Ending ending) {
        if (!ended.getAndSet(true)) {
            finish(ending);
        }
    }
}
