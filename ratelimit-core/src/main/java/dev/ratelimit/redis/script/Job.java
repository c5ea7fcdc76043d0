package dev.ratelimit.redis.script;

import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A decision or a correction on its way to Redis. */
public final class Job extends Pending<List<ChargeResult>> {
    private static final int PAGED_WORK = 3;

    public final List<StoreCharge> claims;
    public final boolean peek;
    public final @Nullable Adjustment adjustment;

    /** Redis's effort, in token-bucket decisions. */
    public final int work;

    private Job(List<StoreCharge> claims, boolean peek, @Nullable Adjustment adjustment, long nanosLeft) {
        super(nanosLeft);
        this.claims = claims;
        this.peek = peek;
        this.adjustment = adjustment;
        int sum = 0;
        for (int i = 0; i < claims.size(); i++) {
            CompiledPolicy quota = claims.get(i).quota();
            sum += quota.hasStanding() ? 1 : 0;
            for (int j = 0; j < quota.rules().size(); j++) {
                sum += BatchKeys.isPaged(quota.rules().get(j)) ? PAGED_WORK : 1;
            }
        }
        this.work = sum;
    }

    public static Job deciding(StoreRequest ask, long nanosLeft) {
        return new Job(ask.claims(), ask.peek(), null, nanosLeft);
    }

    public static Job adjusting(Adjustment adjustment, long nanosLeft) {
        return new Job(List.of(adjustment.receipt().claim()), false, adjustment, nanosLeft);
    }
}
