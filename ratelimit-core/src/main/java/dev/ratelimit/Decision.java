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

    private static final Decision UNLIMITED = new Decision(List.of(), new Caller[0], null);

    private final List<ChargeResult> results;
    private final Caller[] callers;
    private final @Nullable Decision earlier;
    private final boolean allowed;
    private final boolean waited;
    private @Nullable Budget mostTelling;
    private @Nullable Receipts receipts;

    /** One step's results, each with its caller, after the request's earlier steps. */
    Decision(List<ChargeResult> results, Caller[] callers, @Nullable Decision earlier) {
        this(results, callers, earlier, false);
    }

    private Decision(List<ChargeResult> results, Caller[] callers, @Nullable Decision earlier, boolean waited) {
        this.waited = waited;
        this.results = results;
        this.callers = callers;
        this.earlier = earlier == UNLIMITED ? null : earlier;
        boolean vetoed = false;
        for (int i = 0; i < results.size(); i++) {
            vetoed |= results.get(i).vetoes();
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
            for (int i = 0; i < results.size(); i++) {
                ChargeResult result = results.get(i);
                best = result.charge().compiled().isShadow() ? best : mostTelling(best, result);
            }
            mostTelling = best;
        }
        return best;
    }

    /** Every limit that was checked, shadow ones too. */
    public List<Budget> budgets() {
        List<Budget> budgets = earlier == null ? new ArrayList<>(results.size()) : earlier.budgets();
        for (ChargeResult result : results) {
            for (int i = 0; i < Budgets.countIn(result); i++) {
                budgets.add(Budgets.of(result, i));
            }
        }
        return budgets;
    }

    /** How long to hold the request for the turn that {@link RateLimiter#reserve} has just taken. */
    public Duration delay() {
        long longest = 0;
        for (int i = 0; i < results.size(); i++) {
            longest = Math.max(longest, results.get(i).delayMicros());
        }
        return Durations.ofMicros(longest);
    }

    /** The highest-ranking outcome on any policy that was checked. */
    public Outcome outcome() {
        Outcome highest = earlier == null ? Outcome.ALLOWED : earlier.outcome();
        for (int i = 0; i < results.size(); i++) {
            Outcome outcome = outcomeOf(results.get(i));
            highest = outcome.compareTo(highest) > 0 ? outcome : highest;
        }
        return highest;
    }

    /** Whether any of its charges was held, or took a place, until {@link RateLimiter#finish} or a refund ends it. */
    public boolean hasHolds() {
        return tookHolds() || (earlier != null && earlier.hasHolds());
    }

    /** Whether any of it was decided without Redis, by a policy's outage setting. */
    public boolean degraded() {
        for (int i = 0; i < results.size(); i++) {
            if (results.get(i).source().isDegraded()) {
                return true;
            }
        }
        return earlier != null && earlier.degraded();
    }

    static @Nullable Budget mostTelling(@Nullable Budget soFar, ChargeResult result) {
        Budget best = soFar;
        for (int i = 0; i < Budgets.countIn(result); i++) {
            Budget budget = Budgets.of(result, i);
            best = best == null || MOST_TELLING_LAST.compare(budget, best) > 0 ? budget : best;
        }
        return best;
    }

    /** The step before this one, or {@link #unlimited}. */
    Decision earlier() {
        return earlier == null ? UNLIMITED : earlier;
    }

    boolean tookHolds() {
        for (int i = 0; i < results.size(); i++) {
            if (results.get(i).charged() && results.get(i).charge().hold().exists()) {
                return true;
            }
        }
        return false;
    }

    /** This decision on a request that has waited before it, which counts as delayed on the policies that throttle. */
    Decision afterWaiting() {
        return new Decision(results, callers, earlier, true);
    }

    Outcome outcomeOf(ChargeResult result) {
        boolean wasDelayed = waited && result.charged() && result.charge().maxWaitMicros() > 0;
        return wasDelayed ? Outcome.DELAYED : result.outcome();
    }

    List<ChargeResult> results() {
        return results;
    }

    Caller callerOf(int result) {
        return callers[result];
    }

    /** How long until a refused request could go ahead: its retry time, and then its wait in a queue. */
    Duration untilTurn() {
        long longest = 0;
        for (ChargeResult result : results) {
            longest = Math.max(longest, result.untilTurnMicros());
        }
        return Durations.ofMicros(longest);
    }

    /** Most decisions are never corrected, so the receipts are made on first use. */
    synchronized Receipts receipts() {
        if (receipts == null) {
            receipts = new Receipts(results);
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
