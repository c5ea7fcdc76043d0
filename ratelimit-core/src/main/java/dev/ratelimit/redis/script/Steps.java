package dev.ratelimit.redis.script;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * What the script does, packed: each step is one rule on one key. Steps form groups, which are charged whole or not at
 * all. The script knows the constants below by their ordinals.
 */
@SuppressWarnings("EnumOrdinal") // They last for one call, and the script ships with this class.
final class Steps {
    static final double ANY_WAIT = Double.POSITIVE_INFINITY;
    static final double NO_WAIT_FITS = Double.NEGATIVE_INFINITY;

    private static final int BYTES = 30;
    private static final int END_OFFSET = 1;
    private static final int RULE_OFFSET = 2;
    private static final int KEY_OFFSET = 4;

    enum Kind {
        CHARGE,
        /** Charged or refunded whatever is left. */
        ADJUST,
        /** See {@link Totals}. If they are charged the script skips their run, and otherwise they have no reply. */
        TOTALS,
        /** Charged only if the last {@code CHARGE} was: a shadow charge, after its request's enforced ones. */
        FOLLOW,
        /** Not charged, but may start a ban. */
        REFUSE,
        PEEK
    }

    /** The most that ends with a step. */
    enum End {
        NOTHING,
        CHARGE,
        GROUP
    }

    private final ByteBuffer packed;

    Steps(int atMost) {
        packed = ByteBuffer.allocate(atMost * BYTES).order(ByteOrder.LITTLE_ENDIAN);
    }

    /**
     * Adds a step.
     *
     * @param cost negative for a refund
     * @param mayWait the longest wait at which the cost is still charged
     * @param refundToken of the charge that is corrected, or zero for the present; on a hold's step, the hold's id
     */
    void add(Kind kind, short rule, short key, long cost, double mayWait, long refundToken) {
        packed.put((byte) kind.ordinal()).put((byte) End.NOTHING.ordinal());
        packed.putShort(rule).putShort(key);
        packed.putDouble((double) cost).putDouble(mayWait).putDouble((double) refundToken);
    }

    /** Marks the last step. */
    void end(End end) {
        if (count() > 0) {
            packed.put(packed.position() - BYTES + END_OFFSET, (byte) end.ordinal());
        }
    }

    int count() {
        return packed.position() / BYTES;
    }

    /** Adds another's steps from one index up to another. */
    void addAll(Steps other, int from, int to) {
        packed.put(other.packed.array(), from * BYTES, (to - from) * BYTES);
    }

    short ruleOf(int step) {
        return packed.getShort(step * BYTES + RULE_OFFSET);
    }

    short keyOf(int step) {
        return packed.getShort(step * BYTES + KEY_OFFSET);
    }

    int bytes() {
        return packed.position();
    }

    void copyTo(ByteBuffer out) {
        out.put(packed.array(), 0, packed.position());
    }
}
