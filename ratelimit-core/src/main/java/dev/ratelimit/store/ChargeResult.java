package dev.ratelimit.store;

import dev.ratelimit.Budget;
import dev.ratelimit.Outcome;
import dev.ratelimit.Refusal;
import dev.ratelimit.Store;
import dev.ratelimit.text.Durations;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Store}'s answer to one claim, and the receipt for adjusting its charge.
 *
 * @param readings one for each of the claim's rules, or none if no usage was read
 * @param banMicros how much longer the caller is banned
 * @param attemptsInFlight whether earlier attempts hold tokens that they may yet hand back
 * @param ageMicros how long ago the readings were taken, when an answer is given again
 */
public record ChargeResult(
        StoreCharge claim,
        List<LimitResult> readings,
        boolean charged,
        long banMicros,
        boolean attemptsInFlight,
        Source source,
        long ageMicros) {

    /** The wait to advise when nobody knows it, because it hangs on other attempts or on Redis's return. */
    private static final long SOON_MICROS = 1_000_000;

    /** Who gave an answer. All but the first stand in during an outage. */
    public enum Source {
        STORE,
        LOCAL_SHARE,
        OUTAGE_ALLOW,
        OUTAGE_DENY
    }

    /** An answer that read no usage. */
    public static ChargeResult unread(StoreCharge claim, Source source) {
        return new ChargeResult(claim, List.of(), false, 0, false, source, 0);
    }

    public ChargeResult from(Source other) {
        return new ChargeResult(claim, readings, charged, banMicros, attemptsInFlight, other, ageMicros);
    }

    public ChargeResult aged(long micros) {
        return new ChargeResult(claim, readings, charged, banMicros, attemptsInFlight, source, micros);
    }

    /** This answer once its charge has been handed back. */
    public ChargeResult handedBack() {
        return new ChargeResult(claim, readings, false, banMicros, attemptsInFlight, source, ageMicros);
    }

    /** Whether this answer refuses the whole request. */
    public boolean vetoes() {
        return refuses() && !claim.quota().isShadow();
    }

    /** Whether a refusal will hold for as long as {@link #retryMicros} says, and so may be remembered. */
    public boolean isFirm() {
        return source != Source.OUTAGE_DENY && (!attemptsInFlight || banMicros > 0);
    }

    /** How long until the same claim would pass: zero if it does now, and for ever if it never will. */
    public long retryMicros() {
        if (claim.quota().isBlocked()) {
            return Long.MAX_VALUE;
        }
        long longest = source == Source.OUTAGE_DENY ? SOON_MICROS : 0;
        for (int i = 0; i < readings.size(); i++) {
            longest = Math.max(longest, retryMicros(i));
        }
        return longest;
    }

    public boolean refuses() {
        return !charged && retryMicros() > 0;
    }

    /** How long the request must be held, if it was charged. */
    public long delayMicros() {
        long longest = 0;
        if (charged && !claim.quota().isShadow()) {
            for (int i = 0; i < readings.size(); i++) {
                longest = Math.max(longest, readings.get(i).waitMicros());
            }
        }
        return longest;
    }

    public long untilTurnMicros() {
        if (claim.quota().isShadow()) {
            return 0;
        }
        long longest = retryMicros();
        for (int i = 0; i < readings.size() && isFirm(); i++) {
            longest = Math.max(longest, readings.get(i).waitMicros() - ageMicros);
        }
        return longest;
    }

    public Outcome outcome() {
        if (refuses()) {
            return claim.quota().isShadow() ? Outcome.SHADOW_REJECTED : Outcome.REJECTED;
        }
        return delayMicros() > 0 ? Outcome.DELAYED : Outcome.ALLOWED;
    }

    public int budgetCount() {
        return source == Source.OUTAGE_DENY || claim.quota().isBlocked() ? 1 : readings.size();
    }

    public Budget budget(int index) {
        CompiledLimit rule = claim.quota().rules().get(index);
        if (claim.quota().isBlocked()) {
            return budget(rule, 0, 0, 0, Refusal.BLOCKED);
        }
        if (source == Source.OUTAGE_DENY) {
            return budget(rule, 0, SOON_MICROS, SOON_MICROS, Refusal.RATE_LIMITER_UNAVAILABLE);
        }
        LimitResult reading = readings.get(index);
        long remaining = banMicros > ageMicros ? 0 : reading.remaining();
        long reset = Math.max(0, Math.max(reading.resetMicros(), banMicros) - ageMicros);
        long retry = charged ? 0 : retryMicros(index);
        return retry == Long.MAX_VALUE
                ? budget(rule, remaining, reset, 0, Refusal.COST_EXCEEDS_LIMIT)
                : budget(rule, remaining, reset, retry, retry > 0 ? Refusal.RATE_LIMITED : null);
    }

    private long retryMicros(int index) {
        CompiledLimit rule = claim.quota().rules().get(index);
        if (claim.cost() > rule.maxCost()) {
            return Long.MAX_VALUE;
        }
        long pastPatience = readings.get(index).waitMicros() - claim.patienceMicros(rule);
        long wait = isFirm() ? pastPatience : Math.min(pastPatience, SOON_MICROS);
        return Math.max(0, Math.max(wait, banMicros) - ageMicros);
    }

    private Budget budget(
            CompiledLimit rule, long remaining, long resetMicros, long retryMicros, @Nullable Refusal refusal) {
        return new Budget(
                claim.quota().policy(),
                rule.limit(),
                rule.capacity(),
                remaining,
                Durations.ofMicros(resetMicros),
                Durations.ofMicros(retryMicros),
                refusal,
                banMicros > ageMicros,
                claim.quota().isShadow());
    }
}
