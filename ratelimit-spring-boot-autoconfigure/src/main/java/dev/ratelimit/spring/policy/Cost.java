package dev.ratelimit.spring.policy;

import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.text.Names;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a request takes from the policies that count cost.
 *
 * @param tokens the cost, unless the bean named {@code resolver} or an {@code expression} over the arguments gives it
 * @param where the property or annotation that says so, for messages
 */
public record Cost(
        long tokens, @Nullable String resolver, @Nullable String expression, String where) {
    public static final Cost DEFAULT = fixed(1, "the default cost");

    public static Cost fixed(long tokens, String where) {
        return new Cost(tokens, null, null, where);
    }

    /** The resolver's name or the expression, or null if the cost is fixed. */
    public @Nullable String source() {
        return resolver == null ? expression : resolver;
    }

    /** Whether it fits these limits, or those of one of the policy's plans. */
    public boolean fits(Policy policy, List<Limit> limits) {
        return Stream.concat(Stream.of(limits), policy.plans().values().stream())
                .anyMatch(plan -> plan.stream().allMatch(limit -> limit.isConcurrent() || tokens <= limit.capacity()));
    }

    /** An operator may want one caller's work not to fit, so only a limit for all callers is checked. */
    public void checkOverride(Policy policy, PolicyOverride override) {
        List<Limit> limits = override.limits();
        if (limits != null && override.fingerprint() == null && !fits(policy, limits)) {
            throw new IllegalArgumentException(where + ": " + neverFits(policy, limits));
        }
    }

    public String neverFits(Policy policy, List<Limit> limits) {
        return "the cost " + tokens + " can never fit " + limits + " of the policy " + Names.quote(policy.name())
                + "; lower the cost, raise the limit or its burst, or give the policy count: requests";
    }
}
