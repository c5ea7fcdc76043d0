package dev.ratelimit.redis.script;

import dev.ratelimit.Algorithm;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.StoreCharge;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A batch's costs summed by key, which the script tries first. If every sum fits with no wait, each request would have
 * been admitted in its turn, and a hot or global key has taken one step instead of one for each request.
 */
final class Totals {
    private static final class Total {
        final int index;
        final CompiledLimit rule;
        final short ruleNumber;
        long cost;

        Total(int index, CompiledLimit rule, short ruleNumber) {
            this.index = index;
            this.rule = rule;
            this.ruleNumber = ruleNumber;
        }
    }

    /** One of the batch's own steps, and what its key's total had come to with it. */
    private record Part(Total total, long costSoFar) {}

    private final Map<Short, Total> byKey = new LinkedHashMap<>();
    private final List<Part> parts;

    private Totals(int steps) {
        parts = new ArrayList<>(steps);
    }

    /** Returns null if the jobs do not just add up, or share too few keys to be worth a try that can fail. */
    static @Nullable Totals of(List<Job> jobs, Steps steps, int keyCount) {
        if (4 * keyCount >= 3 * steps.count()) {
            return null;
        }
        Totals totals = new Totals(steps.count());
        for (Job job : jobs) {
            for (StoreCharge claim : job.claims) {
                if (job.peek || job.adjustment != null || !totals.add(claim, steps)) {
                    return null;
                }
            }
        }
        return totals;
    }

    int count() {
        return byKey.size();
    }

    Steps steps() {
        Steps steps = new Steps(count());
        byKey.forEach((key, total) ->
                steps.add(Steps.Kind.TOTALS, total.ruleNumber, key, total.cost, 0, count() - total.index));
        steps.end(Steps.End.GROUP);
        return steps;
    }

    /** What one of the batch's own steps would have read, given what the totals did. */
    LimitResult readingOf(int step, LimitResult[] ofTotals) {
        Part part = parts.get(step);
        CompiledLimit rule = part.total.rule;
        LimitResult last = ofTotals[part.total.index];
        long later = part.total.cost - part.costSoFar;
        // Only a bucket is whole sooner for holding less. Rounding twice can leave its reset a microsecond late.
        long sooner = rule.algorithm() == Algorithm.TOKEN_BUCKET ? later * rule.periodMicros() / rule.tokens() : 0;
        return new LimitResult(0, last.remaining() + later, last.resetMicros() - sooner, last.mark());
    }

    @SuppressWarnings("ReferenceEquality") // Equal rules of two quotas only cost the shortcut.
    private boolean add(StoreCharge claim, Steps steps) {
        if (claim.cost() == 0 || claim.quota().isShadow() || claim.quota().hasStanding()) {
            return false;
        }
        for (CompiledLimit rule : claim.quota().rules()) {
            int step = parts.size();
            Total total = byKey.computeIfAbsent(steps.keyOf(step), key -> new Total(count(), rule, steps.ruleOf(step)));
            total.cost += claim.cost();
            long most = Math.min(rule.maxCost(), Long.MAX_VALUE / rule.periodMicros());
            if (total.rule != rule || total.cost > most || !addsUp(rule.algorithm())) {
                return false;
            }
            parts.add(new Part(total, total.cost));
        }
        return true;
    }

    /** Whether two charges at one moment are the same as one of their sum. */
    private static boolean addsUp(Algorithm algorithm) {
        return switch (algorithm) {
            case TOKEN_BUCKET, FIXED_WINDOW, SLIDING_LOG, SLIDING_WINDOW -> true;
            case LEAKY_BUCKET -> false;
        };
    }
}
