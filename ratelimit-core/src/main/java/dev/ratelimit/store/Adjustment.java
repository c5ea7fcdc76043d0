package dev.ratelimit.store;

/**
 * A correction to an earlier charge.
 *
 * @param tokens owed on top of the charge if positive, and refunded if negative
 * @param hold what becomes of the hold on the charge's tokens
 * @param place what becomes of its place under a concurrency limit
 */
public record Adjustment(ChargeResult receipt, long tokens, Change hold, Change place) {
    /** What becomes of something that is held. */
    public enum Change {
        NONE,
        RENEW,
        END;

        public Change onlyIf(boolean isHeld) {
            return isHeld ? this : NONE;
        }
    }

    /** Undoes a charge that has not been adjusted before. */
    public static Adjustment refund(ChargeResult receipt) {
        Hold hold = receipt.charge().hold();
        return new Adjustment(
                receipt,
                -receipt.charge().cost(),
                Change.END.onlyIf(hold.holdsTokens()),
                Change.END.onlyIf(hold.takesPlace()));
    }

    public StoreCharge charge() {
        return receipt.charge();
    }

    /** Whether it ends or renews an attempt, which may have lapsed and so have been refunded already. */
    public boolean changesAttempt() {
        return hold != Change.NONE && charge().hold().kind() == Hold.Kind.ATTEMPT;
    }

    public boolean onlyRenews() {
        return tokens == 0 && hold != Change.END && place != Change.END;
    }
}
