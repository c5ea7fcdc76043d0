package dev.ratelimit.redis;

import dev.ratelimit.Adjustment;
import dev.ratelimit.Algorithm;
import dev.ratelimit.Answer;
import dev.ratelimit.Ask;
import dev.ratelimit.Claim;
import dev.ratelimit.Rule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A decision or a correction on its way to Redis. */
final class Job extends Pending<List<Answer>> {
    private static final int SLIDING_LOG_WORK = 3;

    final List<Claim> claims;
    final boolean peek;
    final @Nullable Adjustment adjustment;

    /** Redis's effort, in token-bucket decisions. */
    final int work;

    private Job(List<Claim> claims, boolean peek, @Nullable Adjustment adjustment, long deadlineNanos) {
        super(deadlineNanos);
        this.claims = claims;
        this.peek = peek;
        this.adjustment = adjustment;
        int sum = 0;
        for (Claim claim : claims) {
            for (Rule rule : claim.quota().rules()) {
                sum += rule.algorithm() == Algorithm.SLIDING_LOG ? SLIDING_LOG_WORK : 1;
            }
            sum += claim.quota().hasStanding() ? 1 : 0;
        }
        this.work = sum;
    }

    static Job deciding(Ask ask, long deadlineNanos) {
        return new Job(ask.claims(), ask.peek(), null, deadlineNanos);
    }

    static Job adjusting(Adjustment adjustment, long deadlineNanos) {
        return new Job(List.of(adjustment.receipt().claim()), false, adjustment, deadlineNanos);
    }
}
