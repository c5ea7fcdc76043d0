package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.Executor;

/**
 * Charges to decide together, no two of them on one budget.
 *
 * @param executor runs whatever follows a wait for Redis, so that the thread which reads its replies does none of it
 */
public record StoreRequest(List<StoreCharge> charges, Intent intent, Executor executor) {
    /** What becomes of the charges. */
    public enum Intent {
        /** Takes them if all fit. */
        CHARGE,
        /** Takes none, since the request has been refused elsewhere. Asking past a limit still starts its ban. */
        REFUSE,
        /** Takes none, and starts no ban. */
        PEEK
    }

    public StoreRequest with(List<StoreCharge> otherCharges, Intent otherIntent) {
        return new StoreRequest(otherCharges, otherIntent, executor);
    }
}
