package dev.ratelimit.redis.script;

import dev.ratelimit.Algorithm;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The costs of a run of plain charges in a batch, summed by key, which the script tries first. If every sum fits with
 * no wait, each request would have been admitted in its turn, and a hot or global key has taken one step instead of one
 * for each request. A command that does not add up, such as a refund, ends one run and starts the next.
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
    private final List<Part> parts = new ArrayList<>();
    private final int firstStep;

    private Totals(int firstStep) {
        this.firstStep = firstStep;
    }

    /**
     * The runs that are worth a try, in order.
     *
     * @param firstSteps for each command, the index of its first step
     */
    static List<Totals> of(List<Command> commands, int[] firstSteps, Steps steps, int keyCount) {
        if (!isWorthTrying(keyCount, steps.count())) {
            return List.of();
        }
        List<Totals> runs = new ArrayList<>();
        for (int next = 0; next < commands.size(); next++) {
            Totals run = new Totals(firstSteps[next]);
            boolean isSound = true;
            for (; next < commands.size() && addsUp(commands.get(next)); next++) {
                isSound = isSound && run.add((Command.Decide) commands.get(next), steps);
            }
            if (isSound && isWorthTrying(run.count(), run.stepsReplaced())) {
                runs.add(run);
            }
        }
        return runs;
    }

    /** The index of the first of the batch's own steps that it stands for. */
    int firstStep() {
        return firstStep;
    }

    int stepsReplaced() {
        return parts.size();
    }

    int count() {
        return byKey.size();
    }

    void addTo(Steps steps) {
        byKey.forEach((key, total) -> steps.add(Steps.Kind.TOTALS, total.ruleNumber, key, total.cost, 0, 0));
        steps.end(Steps.End.GROUP);
    }

    /** What one of the run's own steps would have read, given what the totals did. */
    LimitResult resultOf(int step, LimitResult[] ofTotals) {
        Part part = parts.get(step);
        CompiledLimit limit = part.total.limit;
        LimitResult last = ofTotals[part.total.index];
        long later = part.total.cost - part.costSoFar;
        // Only a bucket is whole sooner for holding less. Rounding twice can leave its reset a microsecond late.
        long sooner = limit.algorithm() == Algorithm.TOKEN_BUCKET ? later * limit.periodMicros() / limit.tokens() : 0;
        return new LimitResult(0, last.remaining() + later, last.resetMicros() - sooner, last.refundToken());
    }

    /** Returns false if a sum is past what one step can take, or if two plans' limits share a key. */
    @SuppressWarnings("ReferenceEquality") // Equal limits of two plans only cost the shortcut.
    private boolean add(Command.Decide decide, Steps steps) {
        for (StoreCharge charge : decide.charges()) {
            for (CompiledLimit limit : charge.limits()) {
                int step = firstStep + parts.size();
                Total total =
                        byKey.computeIfAbsent(steps.keyOf(step), key -> new Total(count(), limit, steps.ruleOf(step)));
                total.cost += charge.cost();
                if (total.limit != limit
                        || total.cost > Math.min(limit.maxCost(), Long.MAX_VALUE / limit.periodMicros())) {
                    return false;
                }
                parts.add(new Part(total, total.cost));
            }
        }
        return true;
    }

    /** A try can fail, so it must save a quarter of the steps. */
    private static boolean isWorthTrying(int keys, int steps) {
        return 4 * keys < 3 * steps;
    }

    private static boolean addsUp(Command command) {
        if (!(command instanceof Command.Decide decide) || decide.intent() != StoreRequest.Intent.CHARGE) {
            return false;
        }
        for (StoreCharge charge : decide.charges()) {
            CompiledPolicy policy = charge.compiled();
            if (charge.cost() == 0
                    || policy.isShadow()
                    || charge.readsHolds()
                    || policy.readsBan()
                    || policy.concurrency() != null
                    || !addsUp(policy.policy().algorithm())) {
                return false;
            }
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
