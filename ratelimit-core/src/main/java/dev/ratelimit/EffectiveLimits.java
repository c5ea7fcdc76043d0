package dev.ratelimit;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The limits that apply to some callers, after overrides.
 *
 * @param limits none meaning unlimited
 * @param blocked whether every request is refused, whatever the limits
 */
public record EffectiveLimits(List<Limit> limits, boolean blocked) {
    static EffectiveLimits of(List<Limit> limits) {
        return new EffectiveLimits(limits, false);
    }

    EffectiveLimits under(PolicyOverride override) {
        List<Limit> named = Objects.requireNonNullElse(override.limits(), List.of());
        return switch (override.kind()) {
            case MODE -> this;
            case BLOCK -> new EffectiveLimits(limits, true);
            case ALL_LIMITS -> of(named);
            case PERIODS -> {
                Map<String, Limit> byPeriod = new LinkedHashMap<>();
                limits.forEach(limit -> byPeriod.put(limit.periodName(), limit));
                named.forEach(limit -> byPeriod.put(limit.periodName(), limit));
                yield new EffectiveLimits(List.copyOf(byPeriod.values()), blocked);
            }
        };
    }
}
