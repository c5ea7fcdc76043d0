package dev.ratelimit.redis.script;

import dev.ratelimit.redis.script.Steps.End;
import dev.ratelimit.redis.script.Steps.Kind;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.Adjustment.Change;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.Hold;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest.Intent;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Commands packed as one call of {@code decide.lua}. All is little-endian, and each quantity is a double.
 *
 * <pre>
 * the call's number, whose clock, its time, grace, counts of whole keys, of rules and of runs, rule..., run..., step...
 * </pre>
 *
 * A run is how many {@link Totals} it has, and how many steps they stand for. Its totals come just before those steps.
 * A decision's enforced charges are one group of {@link Steps}, and each of its shadow charges is another. A charge's
 * steps are those that it needs of these: its held tokens, its limits, its ban and its place.
 */
public final class Batch {
    private static final int HEADER_BYTES = 31;
    private static final int RUN_BYTES = 4;

    private final KeyLayout layout;
    private final BatchKeys keys;
    private final Rules rules;
    private final Map<CompiledPolicy, BatchPolicy> policies = new HashMap<>();
    private final Steps steps;
    private final List<Totals> runs;
    private final byte[] argument;

    /** With no commands it asks what became of the earlier call with this receipt and number. */
    public Batch(List<Command> commands, KeyLayout layout, ScriptClock clock, byte[] receiptKey, long callNumber) {
        this.layout = layout;
        int work = 0;
        for (Command command : commands) {
            work += command.work();
        }
        long now = clock.epochMicros();
        keys = new BatchKeys(work, layout.probe(), receiptKey);
        rules = new Rules(now);
        steps = new Steps(work);
        int[] firstSteps = new int[commands.size()];
        for (int i = 0; i < firstSteps.length; i++) {
            firstSteps[i] = steps.count();
            add(commands.get(i));
        }
        runs = Totals.of(commands, firstSteps, steps, keys.count());
        Steps sent = runs.isEmpty() ? steps : withTotals();

        ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES + rules.bytes() + RUN_BYTES * runs.size() + sent.bytes())
                .order(ByteOrder.LITTLE_ENDIAN);
        out.putDouble((double) callNumber).put((byte) (clock.isClients() ? 1 : 0));
        out.putDouble((double) now).putDouble((double) clock.graceMillis());
        out.putShort((short) keys.wholeCount()).putShort(rules.count()).putShort((short) runs.size());
        rules.copyTo(out);
        runs.forEach(run -> out.putShort((short) run.count()).putShort((short) run.stepsReplaced()));
        sent.copyTo(out);
        argument = out.array();
    }

    public byte[][] keys() {
        return keys.inOrder();
    }

    public byte[] argument() {
        return argument;
    }

    public Reply read(byte[] bytes) {
        return new Reply(bytes, steps.count(), runs);
    }

    private Steps withTotals() {
        Steps all = new Steps(2 * steps.count());
        int copied = 0;
        for (Totals run : runs) {
            all.addAll(steps, copied, run.firstStep());
            copied = run.firstStep();
            run.addTo(all);
        }
        all.addAll(steps, copied, steps.count());
        return all;
    }

    private void add(Command command) {
        if (command instanceof Command.Decide decide) {
            addDecision(decide.charges(), decide.intent());
        } else if (command instanceof Command.Adjust adjust) {
            addAdjustment(adjust);
        } else if (command instanceof Command.Spend spend) {
            List<CompiledLimit> limits = spend.charge().limits();
            for (int i = 0; i < limits.size(); i++) {
                addLimit(
                        Kind.ADJUST,
                        spend.charge(),
                        i,
                        spend.tokens(),
                        Steps.ANY_WAIT,
                        limits.get(i).refundTokenAt(spend.atMicros()));
            }
            steps.end(End.GROUP);
        } else if (command instanceof Command.Pause pause) {
            BatchPolicy policy = policyOf(pause.charge());
            steps.add(
                    Kind.ADJUST,
                    policy.banRule(),
                    policy.banKey(pause.charge()),
                    pause.untilMicros(),
                    Steps.ANY_WAIT,
                    0);
            steps.end(End.GROUP);
        } else if (command instanceof Command.Report report) {
            // A log may have entered a reported charge a little later than its moment, which a negative token allows
            // for.
            boolean fromLog = report.tokens() < 0 && BatchKeys.isPaged(report.limit());
            addLimit(
                    Kind.ADJUST,
                    report.charge(),
                    report.limitIndex(),
                    report.tokens(),
                    Steps.ANY_WAIT,
                    fromLog ? -report.refundToken() : report.refundToken());
            steps.end(End.GROUP);
        }
    }

    private void addDecision(List<StoreCharge> charges, Intent intent) {
        Kind kind = switch (intent) {
            case CHARGE -> Kind.CHARGE;
            case REFUSE -> Kind.REFUSE;
            case PEEK -> Kind.PEEK;
        };
        boolean anyEnforced = false;
        for (int i = 0; i < charges.size(); i++) {
            if (!charges.get(i).compiled().isShadow()) {
                addCharge(charges.get(i), kind);
                anyEnforced = true;
            }
        }
        steps.end(End.GROUP);
        for (int i = 0; i < charges.size(); i++) {
            if (charges.get(i).compiled().isShadow()) {
                addCharge(charges.get(i), kind == Kind.CHARGE && anyEnforced ? Kind.FOLLOW : kind);
                steps.end(End.GROUP);
            }
        }
    }

    private void addCharge(StoreCharge charge, Kind kind) {
        List<CompiledLimit> limits = charge.limits();
        if (charge.readsHolds()) {
            addHold(kind, HoldStep.TAKE_TOKENS, charge, charge.hold().holdsTokens() ? charge.cost() : 0, limits.size());
        }
        for (int i = 0; i < limits.size(); i++) {
            if (charge.cost() > limits.get(i).maxCost()) {
                addLimit(kind, charge, i, 0, Steps.NO_WAIT_FITS, 0);
            } else {
                addLimit(kind, charge, i, charge.cost(), (double) charge.maxWaitMicros(limits.get(i)), 0);
            }
        }
        if (charge.compiled().readsBan()) {
            BatchPolicy policy = policyOf(charge);
            steps.add(kind, policy.banRule(), policy.banKey(charge), 0, 0, 0);
        }
        if (charge.compiled().concurrency() != null) {
            addHold(kind, HoldStep.TAKE_PLACE, charge, charge.hold().takesPlace() ? 1 : 0, 0);
        }
        steps.end(End.CHARGE);
    }

    private void addAdjustment(Command.Adjust adjust) {
        Adjustment adjustment = adjust.adjustment();
        StoreCharge charge = adjust.charge();
        long tokens = adjustment.tokens();
        int limitSteps = adjust.reachesLimits() ? charge.limits().size() : 0;
        if (adjustment.hold() != Change.NONE) {
            HoldStep step = adjustment.hold() == Change.END ? HoldStep.END_TOKENS : HoldStep.RENEW_TOKENS;
            addHold(
                    Kind.ADJUST,
                    step,
                    charge,
                    tokens < 0 ? tokens : charge.cost(),
                    adjustment.changesAttempt() ? limitSteps : 0);
        }
        // An attempt's steps charge it again, which the script skips unless it has lapsed and still counts.
        long cost = adjustment.changesAttempt() ? charge.cost() : tokens;
        boolean isPresent = tokens > 0 || (adjustment.changesAttempt() && adjustment.hold() == Change.RENEW);
        for (int i = 0; i < limitSteps; i++) {
            long refundToken =
                    isPresent ? 0 : adjustment.receipt().limits().get(i).refundToken();
            addLimit(Kind.ADJUST, charge, i, cost, Steps.ANY_WAIT, refundToken);
        }
        if (adjustment.place() != Change.NONE) {
            addHold(
                    Kind.ADJUST,
                    adjustment.place() == Change.END ? HoldStep.END_PLACE : HoldStep.RENEW_PLACE,
                    charge,
                    0,
                    0);
        }
        steps.end(End.GROUP);
    }

    private void addLimit(Kind kind, StoreCharge charge, int index, long cost, double mayWait, long refundToken) {
        BatchPolicy policy = policyOf(charge);
        steps.add(kind, policy.limitRule(index), policy.limitKey(charge, index), cost, mayWait, refundToken);
    }

    private void addHold(Kind kind, HoldStep step, StoreCharge charge, long cost, int limitSteps) {
        BatchPolicy policy = policyOf(charge);
        Hold hold = charge.hold();
        steps.add(kind, policy.holdRule(step, hold, limitSteps), policy.holdKey(charge, step), cost, 0, hold.id());
    }

    private BatchPolicy policyOf(StoreCharge charge) {
        BatchPolicy policy = policies.get(charge.compiled());
        if (policy == null) {
            policy = new BatchPolicy(charge.compiled(), layout, keys, rules);
            policies.put(charge.compiled(), policy);
        }
        return policy;
    }
}
