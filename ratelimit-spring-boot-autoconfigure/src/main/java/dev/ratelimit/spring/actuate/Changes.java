package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.text.Durations;
import dev.ratelimit.text.Names;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The endpoint's operations that change something. Each throws {@link IllegalArgumentException} on bad input. */
final class Changes {
    private static final Log LOG = LogFactory.getLog(RateLimitEndpoint.class);

    private final RateLimiter limiter;
    private final Callers callers;

    Changes(RateLimiter limiter, Callers callers) {
        this.limiter = limiter;
        this.callers = callers;
    }

    Map<String, Object> reset(Fields fields) {
        Policy policy = policyIn(fields.allowOnly(Callers.FIELDS, "policy"));
        Caller caller = callers.required(policy, fields);
        if (!limiter.reset(policy.name(), caller)) {
            throw new StoreUnavailableException(
                    "Redis was not reached, so only this instance's outage budget was reset", null);
        }
        String fingerprint = limiter.fingerprint(policy.name(), caller);
        LOG.info("Rate limit reset: " + policy.id() + ":" + fingerprint);
        return Map.of("policy", policy.name(), "fingerprint", fingerprint);
    }

    Map<String, Object> override(Fields fields) {
        Policy policy = policyIn(fields.allowOnly(Callers.FIELDS, "policy", "limit", "mode", "duration"));
        Optional<Caller> caller = callers.optional(policy, fields);
        Optional<Mode> mode = fields.optional("mode").map(Changes::parseMode);
        Optional<List<Limit>> limits = fields.optional("limit").map(Limit::parseAllOrUnlimited);
        Duration duration = fields.optional("duration").map(Durations::parse).orElse(null);
        if (mode.isPresent() == limits.isPresent()) {
            throw new IllegalArgumentException("Give either 'limit' or 'mode'");
        }
        PolicyOverride override;
        if (caller.isPresent()) {
            List<Limit> own = limits.orElseThrow(() -> new IllegalArgumentException(
                    "A mode is for a whole policy. To exempt one caller, give it the limit 'unlimited'"));
            override = limiter.overrides().setCallerLimit(policy.name(), caller.get(), own, duration);
        } else if (fields.optional("plan").isPresent()) {
            throw new IllegalArgumentException("A plan cannot be overridden. Leave 'plan' out, or name a caller");
        } else if (mode.isPresent()) {
            override = limiter.overrides().setMode(policy.name(), mode.get(), duration);
        } else {
            override = limiter.overrides().setLimit(policy.name(), limits.get(), duration);
        }
        return Views.of(override, policy.name());
    }

    Map<String, Object> removeOverride(Fields fields) {
        String typed = fields.allowOnly(List.of("id")).required("id").strip();
        // An id begins with its policy's name, which has several spellings.
        int policyEnd = Math.max(0, typed.lastIndexOf(':'));
        String id = Names.canonical(typed.substring(0, policyEnd)) + typed.substring(policyEnd);
        if (!limiter.overrides().remove(id)) {
            throw new IllegalArgumentException("There is no override with that id. A GET of 'overrides' lists them");
        }
        return Map.of("removed", id);
    }

    private Policy policyIn(Fields fields) {
        return limiter.policy(fields.required("policy"));
    }

    private static Mode parseMode(String text) {
        return Arrays.stream(Mode.values())
                .filter(mode -> mode.name().equalsIgnoreCase(text.strip()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        Names.quote(text) + " is not a mode: write enforce, shadow or off"));
    }
}
