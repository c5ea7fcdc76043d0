package dev.ratelimit.spring.policy;

import org.jspecify.annotations.Nullable;

/**
 * What a request takes from the policies that count cost.
 *
 * @param tokens the cost, unless the bean named {@code resolver} gives it
 * @param where the property or annotation that says so, for messages
 */
public record Cost(long tokens, @Nullable String resolver, String where) {
    public static final Cost DEFAULT = new Cost(1, null, "the default cost");
}
