package dev.ratelimit.spring.policy;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a method's annotations add to a call. All methods without any share {@link #NONE}.
 *
 * @param arguments null unless a key or the cost is read from them
 */
public record MethodLimits(
        List<KeyedPolicy> policies, Cost cost, @Nullable Arguments arguments) {
    public static final MethodLimits NONE = new MethodLimits(List.of(), Cost.DEFAULT, null);

    /** Whether the policy's caller or cost is known only once the method's arguments are. */
    public boolean needsArguments(KeyedPolicy policy) {
        return policy.key().has(Key.Kind.ARGUMENT) || (cost.expression() != null && policy.countsCost());
    }
}
