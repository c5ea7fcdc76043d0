package dev.ratelimit.store;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Outcome;
import dev.ratelimit.Store;
import java.util.List;

/**
 * A {@link Store}'s answer to one charge, and the receipt for adjusting it.
 *
 * @param limits one for each of the charge's limits, or none if no usage was read
 * @param banMicros how much longer the caller is banned
 * @param heldTokens how many of the tokens that are used may yet be refunded
 * @param placesLeft under the policy's concurrency limit, after the charge if there was one
 * @param instances among how many instances the budget was divided; 1 unless it is a local share
 * @param atMicros when it was decided, by the store's clock
 * @param ageMicros how long ago that was, when a refusal is repeated
 */
public record ChargeResult(
        StoreCharge charge,
        List<LimitResult> limits,
        boolean charged,
        long banMicros,
        long heldTokens,
        long placesLeft,
        Source source,
        int instances,
        long atMicros,
        long ageMicros) {

    /** The wait to advise when nobody knows it, because it depends on other requests or on Redis's return. */
    public static final long SOON_MICROS = 1_000_000;

    /** The places left where there is no concurrency limit. */
    public static final long UNLIMITED_PLACES = Long.MAX_VALUE;

    /** Who decided. */
    public enum Source {
        STORE,
        /** This instance, within the policy's tolerance. */
        ESTIMATE,
        LOCAL_SHARE,
        OUTAGE_ALLOW,
        /** The policy denies in an outage, or this instance has too many decisions waiting. */
        UNAVAILABLE;

        /** Whether it stands in for a Redis that could not be asked. */
        public boolean isDegraded() {
            return this != STORE && this != ESTIMATE;
        }
    }

    /** A result that read no usage. */
    public static ChargeResult unread(StoreCharge charge, Source source) {
        return new ChargeResult(charge, List.of(), false, 0, 0, UNLIMITED_PLACES, source, 1, 0, 0);
    }

    public ChargeResult aged(long micros) {
        return new ChargeResult(
                charge, limits, charged, banMicros, heldTokens, placesLeft, source, instances, atMicros, micros);
    }

    public ChargeResult withCharge(StoreCharge other) {
        return new ChargeResult(
                other, limits, charged, banMicros, heldTokens, placesLeft, source, instances, atMicros, ageMicros);
    }

    public ChargeResult withLimits(List<LimitResult> other) {
        return new ChargeResult(
                charge, other, charged, banMicros, heldTokens, placesLeft, source, instances, atMicros, ageMicros);
    }

    /** This result once its charge has been refunded. */
    public ChargeResult refunded() {
        long places = charge.hold().takesPlace() ? placesLeft + 1 : placesLeft;
        return new ChargeResult(
                charge, limits, false, banMicros, heldTokens, places, source, instances, atMicros, ageMicros);
    }

    public boolean refuses() {
        return !charged && retryMicros() > 0;
    }

    /** Whether it refuses the whole request, as a shadow policy does not. */
    public boolean vetoes() {
        return refuses() && !charge.compiled().isShadow();
    }

    public boolean lacksPlace() {
        return !charged && placesLeft == 0;
    }

    /** How long until the same charge would pass: zero if it does now, and for ever if it never will. */
    public long retryMicros() {
        if (charge.compiled().isBlocked()) {
            return Long.MAX_VALUE;
        }
        long longest = source == Source.UNAVAILABLE || lacksPlace() ? SOON_MICROS : 0;
        for (int i = 0; i < limits.size(); i++) {
            longest = Math.max(longest, retryMicros(i));
        }
        return Math.max(longest, banLeftMicros());
    }

    /** As {@link #retryMicros()}, on one limit. */
    public long retryMicros(int index) {
        CompiledLimit limit = charge.limits().get(index);
        if (charge.cost() > limit.maxCost()) {
            return Long.MAX_VALUE;
        }
        long tooLong = limits.get(index).waitMicros() - charge.maxWaitMicros(limit);
        long wait = lacksOnlyHeldTokens(index) ? Math.min(tooLong, SOON_MICROS) : tooLong;
        return Math.max(wait - ageMicros, banLeftMicros());
    }

    /** How long the refusal lasts even if every hold is refunded and every place freed. Zero if that would lift it. */
    public long certainRetryMicros() {
        long longest = charge.compiled().isBlocked() ? Long.MAX_VALUE : banLeftMicros();
        for (int i = 0; i < limits.size(); i++) {
            long retry = retryMicros(i);
            longest = retry == Long.MAX_VALUE || !lacksOnlyHeldTokens(i) ? Math.max(longest, retry) : longest;
        }
        return longest;
    }

    public long banLeftMicros() {
        return Math.max(0, banMicros - ageMicros);
    }

    /** How long the request must queue, if it was charged. */
    public long delayMicros() {
        return charged && !charge.compiled().isShadow() ? longestWaitMicros() : 0;
    }

    /** How long until a refused request could go ahead: its retry time, and then its time in a queue. */
    public long untilTurnMicros() {
        if (charge.compiled().isShadow()) {
            return 0;
        }
        return certainRetryMicros() == 0 && refuses()
                ? retryMicros()
                : Math.max(retryMicros(), longestWaitMicros() - ageMicros);
    }

    /** How long after it was decided all of its limits are whole again, with no other traffic. */
    public long longestResetMicros() {
        long longest = 0;
        for (int i = 0; i < limits.size(); i++) {
            longest = Math.max(longest, limits.get(i).resetMicros());
        }
        return longest;
    }

    public Outcome outcome() {
        if (refuses()) {
            return charge.compiled().isShadow() ? Outcome.SHADOW_REJECTED : Outcome.REJECTED;
        }
        return delayMicros() > 0 ? Outcome.DELAYED : Outcome.ALLOWED;
    }

    private long longestWaitMicros() {
        long longest = 0;
        for (int i = 0; i < limits.size(); i++) {
            longest = Math.max(longest, limits.get(i).waitMicros());
        }
        return longest;
    }

    private boolean lacksOnlyHeldTokens(int index) {
        // What a stage holds of a leaky bucket is a turn in the queue, which does not come back.
        boolean areTurns = charge.policy().algorithm() == Algorithm.LEAKY_BUCKET
                && !charge.policy().count().dependsOnEnding();
        return heldTokens > 0 && !areTurns && limits.get(index).remaining() + heldTokens >= charge.cost();
    }
}
