package dev.ratelimit;

import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one decision's charges hold now, so that no correction is applied twice. */
final class Receipts {
    private final List<ChargeResult> answers;
    private final long[] held;
    private final boolean[] ended;
    private boolean handedBack;

    Receipts(List<ChargeResult> answers) {
        this.answers = answers;
        this.ended = new boolean[answers.size()];
        this.held = new long[answers.size()];
        for (int i = 0; i < held.length; i++) {
            held[i] = answers.get(i).claim().cost();
        }
    }

    /** Brings the policies that count cost, or only one of them, to the real cost. */
    synchronized void settle(@Nullable Policy only, long cost, List<Adjustment> adjustments) {
        for (int i = 0; i < held.length && !handedBack; i++) {
            Policy policy = policy(i);
            if (policy.count() == Count.COST && (only == null || only == policy)) {
                hold(i, cost, false, adjustments);
            }
        }
    }

    synchronized void end(@Nullable Policy only, Ending ending, List<Adjustment> adjustments) {
        for (int i = 0; i < held.length; i++) {
            if (!ended[i] && (only == null || only == policy(i))) {
                hold(i, policy(i).count().counts(ending) ? held[i] : 0, true, adjustments);
                ended[i] = true;
            }
        }
    }

    synchronized void handBack(List<Adjustment> adjustments) {
        for (int i = 0; i < held.length; i++) {
            hold(i, 0, !ended[i], adjustments);
            ended[i] = true;
        }
        handedBack = true;
    }

    private void hold(int index, long tokens, boolean ending, List<Adjustment> adjustments) {
        ChargeResult answer = answers.get(index);
        boolean endsAttempt = ending && answer.claim().attempt();
        if (answer.charged() && (tokens != held[index] || endsAttempt)) {
            adjustments.add(new Adjustment(answer, tokens - held[index], endsAttempt));
            held[index] = tokens;
        }
    }

    private Policy policy(int index) {
        return answers.get(index).claim().quota().policy();
    }
}
