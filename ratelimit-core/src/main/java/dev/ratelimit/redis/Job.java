package dev.ratelimit.redis;

import dev.ratelimit.Adjustment;
import dev.ratelimit.Algorithm;
import dev.ratelimit.Answer;
import dev.ratelimit.Ask;
import dev.ratelimit.Claim;
import dev.ratelimit.Policy;
import dev.ratelimit.Rule;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A decision or a correction on its way to Redis. */
final class Job extends Pending<List<Answer>> {
    private static final int SLIDING_LOG_WORK = 3;

    final List<Claim> claims;
    final boolean peek;
    final @Nullable Adjustment adjustment;

    /** For each claim, the key of each rule and then of its standing. Made here, so that hashing holds up no batch. */
    final List<String> keys = new ArrayList<>(4);

    /** Redis's effort, in token-bucket decisions. */
    final int work;

    private Job(
            List<Claim> claims, boolean peek, @Nullable Adjustment adjustment, KeyLayout layout, long deadlineNanos) {
        super(deadlineNanos);
        this.claims = claims;
        this.peek = peek;
        this.adjustment = adjustment;
        int sum = 0;
        for (Claim claim : claims) {
            Policy policy = claim.quota().policy();
            String hash = claim.callerHash();
            for (Rule rule : claim.quota().rules()) {
                keys.add(layout.usage(policy, rule.slot(), hash));
                sum += rule.algorithm() == Algorithm.SLIDING_LOG ? SLIDING_LOG_WORK : 1;
            }
            if (claim.quota().hasStanding()) {
                keys.add(layout.usage(policy, KeyLayout.STANDING_SLOT, hash));
                sum++;
            }
        }
        this.work = sum;
    }

    static Job deciding(Ask ask, KeyLayout layout, long deadlineNanos) {
        return new Job(ask.claims(), ask.peek(), null, layout, deadlineNanos);
    }

    static Job adjusting(Adjustment adjustment, KeyLayout layout, long deadlineNanos) {
        return new Job(List.of(adjustment.receipt().claim()), false, adjustment, layout, deadlineNanos);
    }
}
