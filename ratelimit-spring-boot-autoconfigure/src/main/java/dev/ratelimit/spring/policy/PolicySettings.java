package dev.ratelimit.spring.policy;

import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * What the properties say of policies.
 *
 * @param mode the mode of the policies that annotations define
 * @param addressIds turns any spelling of an address into its caller's id
 * @param requireAddresses stops start-up, for the reason that it is given, unless clients' addresses can be known
 */
public record PolicySettings(
        List<Configured> configured, Mode mode, UnaryOperator<String> addressIds, Consumer<String> requireAddresses) {
    /** A policy under {@code ratelimit.policies}, with whom and where it limits. */
    public record Configured(Policy policy, Key key, List<String> paths, List<String> exclude) {
        public String property(String setting) {
            return "ratelimit.policies." + policy.name() + "." + setting;
        }
    }
}
