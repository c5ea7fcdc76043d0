package dev.ratelimit.redis;

import dev.ratelimit.Adjustment;
import dev.ratelimit.Answer;
import dev.ratelimit.Ask;
import dev.ratelimit.Claim;
import dev.ratelimit.Quota;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A decision or a correction on its way to Redis. */
final class Job extends Pending<List<Answer>> {
    private static final int PAGED_WORK = 3;

    final List<Claim> claims;
    final boolean peek;
    final @Nullable Adjustment adjustment;

    /** Redis's effort, in token-bucket decisions. */
    final int work;

    private Job(List<Claim> claims, boolean peek, @Nullable Adjustment adjustment, long nanosLeft) {
        super(nanosLeft);
        this.claims = claims;
        this.peek = peek;
        this.adjustment = adjustment;
        int sum = 0;
        for (int i = 0; i < claims.size(); i++) {
            Quota quota = claims.get(i).quota();
            sum += quota.hasStanding() ? 1 : 0;
            for (int j = 0; j < quota.rules().size(); j++) {
                sum += BatchKeys.isPaged(quota.rules().get(j)) ? PAGED_WORK : 1;
            }
        }
        this.work = sum;
    }

    static Job deciding(Ask ask, long nanosLeft) {
        return new Job(ask.claims(), ask.peek(), null, nanosLeft);
    }

    static Job adjusting(Adjustment adjustment, long nanosLeft) {
        return new Job(List.of(adjustment.receipt().claim()), false, adjustment, nanosLeft);
    }
}
