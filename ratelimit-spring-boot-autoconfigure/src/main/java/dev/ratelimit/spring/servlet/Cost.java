package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.CostResolver;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

/**
 * What a request takes from the policies that count cost.
 *
 * @param tokens the cost, unless a resolver gives it
 * @param where the property or annotation that says so, for messages
 */
record Cost(
        long tokens,
        @Nullable String resolverName,
        @Nullable CostResolver resolver,
        String where) {
    static final Cost DEFAULT = fixed(1, "the default cost");

    static Cost fixed(long tokens, String where) {
        return new Cost(tokens, null, null, where);
    }

    long of(HttpServletRequest request) {
        long cost = resolver == null ? tokens : resolver.resolve(request);
        return cost < 0 ? 1 : cost;
    }
}
