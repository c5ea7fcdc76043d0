package dev.ratelimit.redis.script;

import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.Adjustment.Change;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.StoreCharge;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/**
 * What {@code decide.lua} returns. For each step: a byte for refused (0), charged (1) or charged as a total (2), and
 * then wait, refund token, remaining and reset. The script's time comes last.
 */
public final class Reply {
    public static final int STEP_BYTES = 33;

    private static final byte REFUSED = 0;
    private static final byte TOTAL = 2;

    private final ByteBuffer in;
    private final long atMicros;

    // For each of the batch's own steps, also where totals were charged in their place.
    private final LimitResult[] found;
    private final boolean[] charged;
    private int step;

    Reply(byte[] bytes, int stepCount, List<Totals> runs) {
        in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        atMicros = (long) in.getDouble(bytes.length - Double.BYTES);
        found = new LimitResult[stepCount];
        charged = new boolean[stepCount];
        int unpacked = 0;
        for (Totals run : runs) {
            unpackSteps(unpacked, run.firstStep());
            unpacked = run.firstStep() + (in.get(in.position()) == TOTAL ? unpackTotals(run) : 0);
        }
        unpackSteps(unpacked, stepCount);
    }

    /** Whether the call that a batch with no commands asked after had run and changed anything. */
    public static boolean showsChanges(byte[] bytes) {
        return bytes.length >= STEP_BYTES;
    }

    /** When the script ran, by the clock that it goes by. */
    public long atMicros() {
        return atMicros;
    }

    /**
     * Reads the results of the batch's next command. An adjustment or a spend has one, with what it read of the budget
     * afterwards.
     */
    public List<ChargeResult> next(Command command) {
        if (command instanceof Command.Decide decide) {
            ChargeResult[] results = new ChargeResult[decide.charges().size()];
            fill(results, decide.charges(), false);
            fill(results, decide.charges(), true);
            return List.of(results);
        }
        if (command instanceof Command.Adjust adjust) {
            Adjustment adjustment = adjust.adjustment();
            return List.of(read(
                    adjust.charge(),
                    adjustment.hold() != Change.NONE,
                    adjust.reachesLimits(),
                    false,
                    adjustment.place() != Change.NONE));
        }
        if (command instanceof Command.Spend spend) {
            return List.of(read(spend.charge(), false, true, false, false));
        }
        step++;
        return List.of();
    }

    private void fill(ChargeResult[] results, List<StoreCharge> charges, boolean shadow) {
        for (int i = 0; i < results.length; i++) {
            StoreCharge charge = charges.get(i);
            CompiledPolicy policy = charge.compiled();
            if (policy.isShadow() == shadow) {
                results[i] = read(charge, charge.readsHolds(), true, policy.readsBan(), policy.concurrency() != null);
            }
        }
    }

    private ChargeResult read(StoreCharge charge, boolean holds, boolean limits, boolean ban, boolean place) {
        // A correction to the cost on a policy that only limits concurrency has no steps.
        boolean isCharged = step < charged.length && charged[step];
        long heldTokens = holds ? nextStep().remaining() : 0;
        LimitResult[] ofLimits = new LimitResult[limits ? charge.limits().size() : 0];
        for (int i = 0; i < ofLimits.length; i++) {
            ofLimits[i] = nextStep();
        }
        long banMicros = 0;
        if (ban) {
            LimitResult ofBan = nextStep();
            banMicros = ofBan.waitMicros();
            heldTokens += ofBan.remaining();
        }
        long placesLeft = place ? nextStep().remaining() : ChargeResult.UNLIMITED_PLACES;
        return new ChargeResult(
                charge,
                List.of(ofLimits),
                isCharged,
                banMicros,
                heldTokens,
                placesLeft,
                ChargeResult.Source.STORE,
                1,
                atMicros,
                0);
    }

    private LimitResult nextStep() {
        return found[step++];
    }

    private void unpackSteps(int from, int to) {
        for (int i = from; i < to; i++) {
            charged[i] = in.get(in.position()) != REFUSED;
            found[i] = unpack();
        }
    }

    /** Returns how many steps they stand for. */
    private int unpackTotals(Totals run) {
        LimitResult[] ofTotals = new LimitResult[run.count()];
        Arrays.setAll(ofTotals, total -> unpack());
        for (int i = 0; i < run.stepsReplaced(); i++) {
            charged[run.firstStep() + i] = true;
            found[run.firstStep() + i] = run.resultOf(i, ofTotals);
        }
        return run.stepsReplaced();
    }

    private LimitResult unpack() {
        in.position(in.position() + 1);
        long wait = (long) in.getDouble();
        long refundToken = (long) in.getDouble();
        return new LimitResult(wait, (long) in.getDouble(), (long) in.getDouble(), refundToken);
    }
}
