package dev.ratelimit.spring.policy;

import java.util.List;

/** What a method's annotations add to a call. All methods without any share {@link #NONE}. */
public record MethodLimits(List<KeyedPolicy> policies, Cost cost) {
    public static final MethodLimits NONE = new MethodLimits(List.of(), Cost.DEFAULT);
}
