package dev.ratelimit.store;

/**
 * A correction to an earlier charge.
 *
 * @param tokens owed on top of the charge if positive, and handed back if negative
 * @param endsAttempt whether a provisional charge stops being in flight
 */
public record Adjustment(ChargeResult receipt, long tokens, boolean endsAttempt) {
    /** Undoes a charge that has not been adjusted before. */
    public static Adjustment handBack(ChargeResult receipt) {
        return new Adjustment(receipt, -receipt.claim().cost(), receipt.claim().attempt());
    }
}
