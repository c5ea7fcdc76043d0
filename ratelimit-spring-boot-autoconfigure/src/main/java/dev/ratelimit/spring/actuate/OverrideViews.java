package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.PolicyOverride.Kind;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.text.Names;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An override as operators read it: whom it is for, the limits that result, and who made it, when and why. */
final class OverrideViews {
    private OverrideViews() {}

    /** For a caller's override, {@code limit} is the result on {@code callersPlan}, or on no plan. */
    static Map<String, Object> of(PolicyOverride override, @Nullable String callersPlan, RateLimiter limiter) {
        // An override can outlive its policy.
        Optional<Policy> policy = limiter.policies().stream()
                .filter(known -> known.id().equals(override.policy()))
                .findFirst();
        Optional<String> ignored = limiter.overrides().whyIgnored(override);
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("id", override.id());
        view.put("policy", policy.map(Policy::name).orElse(override.policy()));
        Views.putIfPresent(
                view,
                "plan",
                policy.flatMap(known -> known.planOf(Caller.of("", override.plan())))
                        .orElse(override.plan()));
        String name = override.callerName();
        if (name != null) {
            boolean anonymous = policy.isPresent()
                    && limiter.fingerprint(override.policy(), Caller.anonymous(name))
                            .equals(override.fingerprint());
            view.put(anonymous ? "address" : "caller", name);
        }
        Views.putIfPresent(view, "fingerprint", override.fingerprint());
        Views.putIfPresent(view, "wildcards", override.wildcards());
        if (override.kind() == Kind.MODE) {
            view.put("mode", Names.dashed(Objects.requireNonNull(override.mode())));
        } else {
            List<String> given = override.limits() == null ? Views.BLOCKED : Views.of(override.limits());
            view.put("given", given);
            view.put("limit", given);
            policy.filter(known -> ignored.isEmpty())
                    .ifPresent(known -> putResults(view, override, known, callersPlan, limiter));
        }
        Views.putIfPresent(view, "expires", Objects.toString(override.expiry(), null));
        Views.putIfPresent(view, "at", Objects.toString(override.setAt(), null));
        Views.putIfPresent(view, "operator", override.operator());
        Views.putIfPresent(view, "reason", override.reason());
        Views.putIfPresent(view, "ignored", ignored.orElse(null));
        return view;
    }

    private static void putResults(
            Map<String, Object> view,
            PolicyOverride override,
            Policy policy,
            @Nullable String callersPlan,
            RateLimiter limiter) {
        view.put("limit", Views.of(limiter.overrides().limitsUnder(override, callersPlan)));
        if (override.fingerprint() != null && !policy.plans().isEmpty()) {
            view.put("plans", Views.byPlan(policy, plan -> limiter.overrides().limitsUnder(override, plan)));
        }
    }
}
