package dev.ratelimit;

import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.text.Durations;
import dev.ratelimit.text.Names;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A limiter's verdict on a request. Its figures describe {@linkplain #budget one limit}: if the request is admitted,
 * the one with the fewest tokens left, and if it is refused, the one with the longest wait.
 */
public final class Decision {
    private static final Comparator<Budget> MOST_TELLING_LAST = Comparator.<Budget, Boolean>comparing(
                    budget -> budget.refusal() == Refusal.BLOCKED)
            .thenComparing(budget -> budget.refusal() == Refusal.COST_EXCEEDS_LIMIT)
            .thenComparing(Budget::retryAfter)
            .thenComparing(budget -> !budget.policy().isGlobal())
            .thenComparingLong(budget -> -budget.remaining())
            .thenComparing(Budget::resetAfter);

    private static final Decision UNLIMITED = new Decision(List.of(), null, 0);

    private final List<ChargeResult> answers;
    private final @Nullable Decision earlier;
    private final long waitedNanos;
    private final boolean allowed;
    private @Nullable Budget mostTelling;
    private @Nullable Receipts receipts;

    Decision(List<ChargeResult> answers, @Nullable Decision earlier, long waitedNanos) {
        this.answers = answers;
        this.earlier = earlier;
        this.waitedNanos = waitedNanos;
        boolean vetoed = false;
        for (int i = 0; i < answers.size(); i++) {
            vetoed |= answers.get(i).vetoes();
        }
        this.allowed = !vetoed;
    }

    /** The decision on a request that has met no limit. */
    public static Decision unlimited() {
        return UNLIMITED;
    }

    public boolean allowed() {
        return allowed;
    }

    /** The tokens left, or {@link Long#MAX_VALUE} if no limit applies. */
    public long remaining() {
        Budget budget = budget();
        return budget == null ? Long.MAX_VALUE : budget.remaining();
    }

    /** How long until the same request passes every limit that was checked; zero if it did, or if it never will. */
    public Duration retryAfter() {
        Budget budget = budget();
        return budget == null ? Duration.ZERO : budget.retryAfter();
    }

    /** How long until the limit is whole again. */
    public Duration resetAfter() {
        Budget budget = budget();
        return budget == null ? Duration.ZERO : budget.resetAfter();
    }

    /** Why the request was refused, or null if it was admitted. */
    public @Nullable Refusal refusal() {
        Budget budget = budget();
        return budget == null ? null : budget.refusal();
    }

    /**
     * Returns this decision if it admits the request.
     *
     * @throws RateLimitExceededException if not; thrown in a Spring handler, it becomes the standard 429 or 503
     */
    public Decision orThrow() {
        if (!allowed) {
            throw new RateLimitExceededException(this);
        }
        return this;
    }

    /** The limit that the figures describe, or null if none is enforced. A global one is the last choice. */
    public @Nullable Budget budget() {
        Budget best = mostTelling;
        if (best == null) {
            best = earlier == null ? null : earlier.budget();
            for (int i = 0; i < answers.size(); i++) {
                ChargeResult answer = answers.get(i);
                for (int j = 0;
                        j < answer.budgetCount() && !answer.claim().quota().isShadow();
                        j++) {
                    Budget budget = answer.budget(j);
                    best = best == null || MOST_TELLING_LAST.compare(budget, best) > 0 ? budget : best;
                }
            }
            mostTelling = best;
        }
        return best;
    }

    /** Every limit that was checked, shadow ones too. */
    public List<Budget> budgets() {
        List<Budget> budgets = earlier == null ? new ArrayList<>(answers.size()) : earlier.budgets();
        for (ChargeResult answer : answers) {
            for (int i = 0; i < answer.budgetCount(); i++) {
                budgets.add(answer.budget(i));
            }
        }
        return budgets;
    }

    /** How long to hold the request for the turn that {@link RateLimiter#reserve} has just taken. */
    public Duration delay() {
        long longest = 0;
        for (int i = 0; i < answers.size(); i++) {
            longest = Math.max(longest, answers.get(i).delayMicros());
        }
        return Durations.ofMicros(longest);
    }

    /** The highest-ranking outcome on any policy that was checked. */
    public Outcome outcome() {
        Outcome highest = earlier == null ? Outcome.ALLOWED : earlier.outcome();
        for (int i = 0; i < answers.size(); i++) {
            Outcome outcome = answers.get(i).outcome();
            highest = outcome.compareTo(highest) > 0 ? outcome : highest;
        }
        return highest;
    }

    /** Whether any of its charges is held until {@link RateLimiter#finish} or a refund ends it. */
    public boolean hasHolds() {
        return answers.stream()
                        .anyMatch(answer -> answer.charged() && answer.claim().attempt())
                || (earlier != null && earlier.hasHolds());
    }

    /** Whether any of it was decided without Redis, by a policy's outage setting. */
    public boolean degraded() {
        for (int i = 0; i < answers.size(); i++) {
            if (answers.get(i).source() != ChargeResult.Source.STORE) {
                return true;
            }
        }
        return earlier != null && earlier.degraded();
    }

    /**
     * The first step for a request that starts {@link RateLimiter#reserve} again after a {@linkplain RateLimiter#refund
     * refund}. It has met no limit, but the time that it has waited for Redis still counts against the timeout.
     */
    public Decision startOver() {
        return waitedNanos == 0 ? UNLIMITED : new Decision(List.of(), null, waitedNanos);
    }

    @Nullable
    Decision earlier() {
        return earlier;
    }

    /** How long until a refused request could go ahead: its retry time, and then its wait in a queue. */
    Duration untilTurn() {
        long longest = 0;
        for (ChargeResult answer : answers) {
            longest = Math.max(longest, answer.untilTurnMicros());
        }
        return Durations.ofMicros(longest);
    }

    long waitedNanos() {
        return waitedNanos;
    }

    /** Most decisions are never corrected, so the receipts are made on first use. */
    synchronized Receipts receipts() {
        if (receipts == null) {
            receipts = new Receipts(answers);
        }
        return receipts;
    }

    @Override
    public String toString() {
        Budget budget = budget();
        if (budget == null) {
            return "allowed";
        }
        String policy = Names.quote(budget.policy().name());
        return allowed
                ? "allowed, " + budget.remaining() + " left on " + policy
                : budget.refusal() + " by " + policy + ", retry after " + budget.retryAfter();
    }
}
