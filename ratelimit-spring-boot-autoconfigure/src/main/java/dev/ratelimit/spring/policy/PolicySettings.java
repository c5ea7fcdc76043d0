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
        List<Configured> configured,
        Mode mode,
        UnaryOperator<String> addressIds,
        Consumer<String> requireAddresses,
        boolean hasKeySecret,
        String apiKeyHeader) {
    /** A policy under {@code ratelimit.policies}, with whom and where it limits. */
    public record Configured(
            Policy policy,
            Key key,
            List<String> paths,
            List<String> exclude,
            List<UrlPattern> urls,
            Statuses refundOn,
            boolean usedFromJava) {
        public String property(String setting) {
            return "ratelimit.policies." + policy.name() + "." + setting;
        }
    }

    public boolean hasUrls() {
        return configured.stream().anyMatch(given -> !given.urls().isEmpty());
    }

    /** Stops start-up if a header that can hold a password would be hashed without a secret. */
    public void requireSecretFor(String header, String where) {
        if (!hasKeySecret && header.strip().matches("(?i)(Proxy-)?Authorization")) {
            throw new InvalidSettingException(
                    "ratelimit.key-secret",
                    "it is not set, and " + where + " reads " + header.strip() + ", so a password could be guessed from"
                            + " its stored hash; set it to a long random value, the same on all instances. Callers"
                            + " then start afresh");
        }
    }
}
