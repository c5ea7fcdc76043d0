package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.OverrideBuilder;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.text.Durations;
import dev.ratelimit.text.Names;
import java.security.Principal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The endpoint's operations that change something. Each throws {@link IllegalArgumentException} on bad input. */
final class Changes {
    private static final Log LOG = LogFactory.getLog(RateLimitEndpoint.class);

    private final RateLimiter limiter;
    private final Callers callers;
    private final PolicyKeys keys;

    Changes(RateLimiter limiter, Callers callers, PolicyKeys keys) {
        this.keys = keys;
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

    Map<String, Object> override(Fields fields, @Nullable Principal operator) {
        Policy policy = policyIn(fields.allowOnly(Callers.FIELDS, "policy", "limit", "mode", "duration", "reason"));
        if (fields.has("mode") == fields.has("limit")) {
            throw new IllegalArgumentException("Give either 'limit' or 'mode'");
        }
        OverrideBuilder builder = limiter.overrides()
                .on(policy.name())
                .duration(fields.optional("duration").map(Durations::parse).orElse(null))
                .reason(fields.orNull("reason"))
                .operator(operator == null ? null : nameOf(operator));
        Optional<Caller> caller = callers.optional(policy, fields);
        if (caller.isPresent()) {
            forCaller(builder, policy, caller.get(), fields);
        } else {
            fields.optional("plan").map(String::strip).ifPresent(builder::plan);
        }
        return OverrideViews.of(make(builder, fields), caller.map(Caller::plan).orElse(null), limiter);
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

    private void forCaller(OverrideBuilder builder, Policy policy, Caller caller, Fields fields) {
        String key = keys.of(policy);
        if (fields.has("caller")
                && key != null
                && key.contains("+")
                && !caller.id().contains("+")) {
            throw new IllegalArgumentException("The key of " + Names.quote(policy.name()) + " is " + key
                    + ", so 'caller' needs each part, with + between them. A * stands for any, as in acme+*");
        }
        // A fingerprint leads to an id that a client chose, in which a * must not reach other callers.
        if (!fields.has("fingerprint") && OverrideBuilder.isPattern(caller.id())) {
            builder.callers(caller.id());
        } else {
            builder.caller(caller);
        }
        builder.callerName(keys.isName(policy, caller) ? caller.id() : null);
    }

    private static PolicyOverride make(OverrideBuilder builder, Fields fields) {
        if (fields.has("mode")) {
            return builder.setMode(parseMode(fields.required("mode")));
        }
        String limit = fields.required("limit");
        return limit.strip().equalsIgnoreCase("blocked")
                ? builder.block()
                : builder.setLimit(Limit.parseAllOrUnlimited(limit));
    }

    private static String nameOf(Principal operator) {
        String name = String.valueOf(operator.getName());
        return PolicyKeys.couldBeAKey(name) ? "fingerprint " + CallerHasher.UNKEYED.hash(name) : name;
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
