package dev.ratelimit;

import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.Adjustment.Change;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.Hold;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one decision's charges amount to after the refunds and settlements so far, so that none is applied twice.
 * Synchronize on it round each call.
 */
final class Receipts {
    private final List<Receipt> receipts = new ArrayList<>(2);
    private final long takenNanos = System.nanoTime();

    private static final class Receipt {
        final ChargeResult result;
        long tokens;
        boolean holdsTokens;
        boolean holdsPlace;
        boolean ended;
        boolean refunded;

        Receipt(ChargeResult result) {
            this.result = result;
            this.tokens = result.charge().cost();
            this.holdsTokens = result.charge().hold().holdsTokens();
            this.holdsPlace = result.charge().hold().takesPlace();
        }

        boolean isOn(@Nullable Policy only) {
            return only == null || only.id().equals(result.charge().policy().id());
        }

        Count count() {
            return result.charge().policy().count();
        }

        void change(long newTokens, Change hold, Change place, List<Adjustment> adjustments) {
            Adjustment adjustment =
                    new Adjustment(result, newTokens - tokens, hold.onlyIf(holdsTokens), place.onlyIf(holdsPlace));
            if (adjustment.tokens() != 0 || adjustment.hold() != Change.NONE || adjustment.place() != Change.NONE) {
                adjustments.add(adjustment);
            }
            tokens = newTokens;
            holdsTokens &= hold != Change.END;
            holdsPlace &= place != Change.END;
        }
    }

    Receipts(List<ChargeResult> results) {
        for (int i = 0; i < results.size(); i++) {
            if (results.get(i).charged()) {
                receipts.add(new Receipt(results.get(i)));
            }
        }
    }

    /** Brings the policies that count cost, or only one of them, to the real cost. */
    void settle(@Nullable Policy only, long cost, List<Adjustment> adjustments) {
        for (Receipt receipt : receipts) {
            if (!receipt.refunded && receipt.count() == Count.COST && receipt.isOn(only)) {
                receipt.change(cost, Change.NONE, Change.NONE, adjustments);
            }
        }
    }

    /** Makes final the charges that were held only until the request's last stage. */
    void confirm(List<Adjustment> adjustments) {
        for (Receipt receipt : receipts) {
            if (receipt.result.charge().hold().kind() == Hold.Kind.STAGE) {
                receipt.change(receipt.tokens, Change.END, Change.NONE, adjustments);
            }
        }
    }

    /** Ends one policy's attempt, or else the whole work, which also frees its places. */
    void finish(@Nullable Policy only, Ending ending, List<Adjustment> adjustments) {
        for (Receipt receipt : receipts) {
            if (receipt.isOn(only)) {
                boolean refunds = !receipt.ended && !receipt.count().counts(ending);
                receipt.change(refunds ? 0 : receipt.tokens, Change.END, Change.END.onlyIf(only == null), adjustments);
                receipt.ended = true;
                receipt.refunded |= refunds;
            }
        }
    }

    void refund(List<Adjustment> adjustments) {
        for (Receipt receipt : receipts) {
            receipt.change(0, Change.END, Change.END, adjustments);
            receipt.refunded = true;
        }
    }

    /**
     * Renews what is still held. Tokens stop being held once their limits have refilled: on 5/min, an attempt that has
     * run for an hour keeps nobody out, and so must not keep a ban from starting.
     */
    void renew(List<Adjustment> adjustments) {
        long ageMicros = (System.nanoTime() - takenNanos) / 1000;
        for (Receipt receipt : receipts) {
            Change hold = ageMicros < receipt.result.longestResetMicros() ? Change.RENEW : Change.END;
            receipt.change(receipt.tokens, hold, Change.RENEW, adjustments);
        }
    }

    boolean hasHolds() {
        for (Receipt receipt : receipts) {
            if (receipt.holdsTokens || receipt.holdsPlace) {
                return true;
            }
        }
        return false;
    }
}
