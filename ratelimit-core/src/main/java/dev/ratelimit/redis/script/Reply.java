package dev.ratelimit.redis.script;

import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.StoreCharge;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code decide.lua} returns. For each step: a byte for charged, and then wait, mark, remaining and reset. */
public final class Reply {
    public static final int STEP_BYTES = 33;

    private final ByteBuffer in;
    private final LimitResult[] readings;

    /** Null unless the batch's totals were charged in place of its own steps. */
    private final @Nullable Totals charged;

    private int step;

    Reply(byte[] bytes, @Nullable Totals tried) {
        in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        readings = new LimitResult[bytes.length / STEP_BYTES];
        Arrays.setAll(readings, this::unpack);
        // There are always fewer totals than steps.
        charged = tried != null && tried.count() == readings.length ? tried : null;
    }

    /** Answers the batch's next decision. */
    List<ChargeResult> answer(List<StoreCharge> claims) {
        ChargeResult[] answers = new ChargeResult[claims.size()];
        fill(answers, claims, false);
        fill(answers, claims, true);
        return List.of(answers);
    }

    private void fill(ChargeResult[] answers, List<StoreCharge> claims, boolean shadow) {
        for (int i = 0; i < answers.length; i++) {
            if (claims.get(i).quota().isShadow() == shadow) {
                answers[i] = answer(claims.get(i));
            }
        }
    }

    private ChargeResult answer(StoreCharge claim) {
        boolean isCharged = charged != null || in.get(step * STEP_BYTES) == 1;
        LimitResult[] ofRules = new LimitResult[claim.quota().rules().size()];
        for (int i = 0; i < ofRules.length; i++) {
            ofRules[i] = next();
        }
        long banMicros = 0;
        boolean attempts = false;
        if (claim.quota().hasStanding()) {
            LimitResult standing = next();
            banMicros = standing.waitMicros();
            attempts = standing.remaining() > 0;
        }
        return new ChargeResult(claim, List.of(ofRules), isCharged, banMicros, attempts, ChargeResult.Source.STORE, 0);
    }

    private LimitResult next() {
        return charged == null ? readings[step++] : charged.readingOf(step++, readings);
    }

    private LimitResult unpack(int index) {
        in.position(index * STEP_BYTES + 1);
        long wait = (long) in.getDouble();
        long mark = (long) in.getDouble();
        return new LimitResult(wait, (long) in.getDouble(), (long) in.getDouble(), mark);
    }
}
