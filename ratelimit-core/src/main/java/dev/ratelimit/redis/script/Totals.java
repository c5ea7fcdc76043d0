package dev.ratelimit.redis.script;

import dev.ratelimit.Algorithm;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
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
        final CompiledLimit limit;
        final short ruleNumber;
        long cost;

        Total(int index, CompiledLimit limit, short ruleNumber) {
            this.index = index;
            this.limit = limit;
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

    /** Returns null if the commands do not just add up, or share too few keys to be worth a try that can fail. */
    static @Nullable Totals of(List<Command> commands, Steps steps, int keyCount) {
        if (4 * keyCount >= 3 * steps.count()) {
            return null;
        }
        Totals totals = new Totals(steps.count());
        for (Command command : commands) {
            if (!(command instanceof Command.Decide decide) || decide.intent() != StoreRequest.Intent.CHARGE) {
                return null;
            }
            for (StoreCharge charge : decide.charges()) {
                if (!totals.add(charge, steps)) {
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
        byKey.forEach((key, total) -> steps.add(Steps.Kind.TOTALS, total.ruleNumber, key, total.cost, 0, 0));
        steps.end(Steps.End.GROUP);
        return steps;
    }

    /** What one of the batch's own steps would have read, given what the totals did. */
    LimitResult resultOf(int step, LimitResult[] ofTotals) {
        Part part = parts.get(step);
        CompiledLimit limit = part.total.limit;
        LimitResult last = ofTotals[part.total.index];
        long later = part.total.cost - part.costSoFar;
        // Only a bucket is whole sooner for holding less. Rounding twice can leave its reset a microsecond late.
        long sooner = limit.algorithm() == Algorithm.TOKEN_BUCKET ? later * limit.periodMicros() / limit.tokens() : 0;
        return new LimitResult(0, last.remaining() + later, last.resetMicros() - sooner, last.refundToken());
    }

    @SuppressWarnings("ReferenceEquality") // Equal limits of two plans only cost the shortcut.
    private boolean add(StoreCharge charge, Steps steps) {
        if (charge.cost() == 0
                || charge.compiled().isShadow()
                || charge.readsHolds()
                || charge.compiled().readsBan()
                || charge.compiled().concurrency() != null) {
            return false;
        }
        for (CompiledLimit limit : charge.limits()) {
            int step = parts.size();
            Total total =
                    byKey.computeIfAbsent(steps.keyOf(step), key -> new Total(count(), limit, steps.ruleOf(step)));
            total.cost += charge.cost();
            long most = Math.min(limit.maxCost(), Long.MAX_VALUE / limit.periodMicros());
            if (total.limit != limit || total.cost > most || !addsUp(limit.algorithm())) {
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
