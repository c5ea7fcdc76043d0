package dev.ratelimit;

import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.text.Durations;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Turns a store's result into the {@link Budget}s that callers see: one for each limit, and then one for concurrency.
 */
final class Budgets {
    private Budgets() {}

    static int countIn(ChargeResult result) {
        CompiledPolicy compiled = result.charge().compiled();
        if (result.source() == ChargeResult.Source.UNAVAILABLE || compiled.isBlocked()) {
            return 1;
        }
        return result.limits().size() + (result.placesLeft() == ChargeResult.UNLIMITED_PLACES ? 0 : 1);
    }

    static Budget of(ChargeResult result, int index) {
        if (result.charge().compiled().isBlocked()) {
            return budget(result, index, 0, 0, 0, Refusal.BLOCKED);
        }
        if (result.source() == ChargeResult.Source.UNAVAILABLE) {
            long soon = ChargeResult.SOON_MICROS;
            return budget(result, index, 0, soon, soon, Refusal.RATE_LIMITER_UNAVAILABLE);
        }
        long ban = result.banLeftMicros();
        if (index == result.limits().size()) {
            if (ban > 0) {
                return budget(result, index, 0, ban, ban, Refusal.RATE_LIMITED);
            }
            return result.lacksPlace()
                    ? budget(result, index, 0, 0, ChargeResult.SOON_MICROS, Refusal.TOO_MANY_CONCURRENT)
                    : budget(result, index, result.placesLeft(), 0, 0, null);
        }
        LimitResult found = result.limits().get(index);
        long remaining = ban > 0 ? 0 : Math.max(0, found.remaining());
        long reset = Math.max(ban, found.resetMicros() - result.ageMicros());
        long retry = result.charged() ? 0 : result.retryMicros(index);
        return retry == Long.MAX_VALUE
                ? budget(result, index, remaining, reset, 0, Refusal.COST_EXCEEDS_LIMIT)
                : budget(result, index, remaining, reset, retry, retry > 0 ? Refusal.RATE_LIMITED : null);
    }

    private static Budget budget(
            ChargeResult result,
            int index,
            long remaining,
            long resetMicros,
            long retryMicros,
            @Nullable Refusal refusal) {
        CompiledPolicy compiled = result.charge().compiled();
        CompiledLimit rate =
                index < compiled.limits().size() ? compiled.limits().get(index) : null;
        Limit limit = rate == null ? Objects.requireNonNull(compiled.concurrency()) : rate.limit();
        long capacity = rate == null ? limit.capacity() : rate.capacity();
        boolean known = !result.source().isDegraded() && !compiled.isBlocked();
        return new Budget(
                compiled.policy(),
                limit,
                (capacity + result.instances() - 1) / result.instances(),
                remaining,
                Durations.ofMicros(resetMicros),
                Durations.ofMicros(retryMicros),
                refusal,
                result.banLeftMicros() > 0,
                compiled.isShadow(),
                known
                        ? Long.valueOf(capacity
                                - (rate == null
                                        ? result.placesLeft()
                                        : result.limits().get(index).remaining()))
                        : null,
                known && rate != null ? instantAt(result.atMicros() + result.ageMicros() + resetMicros) : null);
    }

    private static Instant instantAt(long epochMicros) {
        return Instant.EPOCH.plus(epochMicros, ChronoUnit.MICROS);
    }
}
