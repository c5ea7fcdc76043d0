package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.http.RouteInspector.Applied;
import dev.ratelimit.text.Names;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;

/**
 * The endpoint's questions about one caller. They charge nothing, and throw {@link IllegalArgumentException} on bad
 * input.
 */
final class Lookups {
    private final RateLimiter limiter;
    private final Callers callers;
    private final @Nullable RouteInspector inspector;

    Lookups(RateLimiter limiter, Callers callers, @Nullable RouteInspector inspector) {
        this.limiter = limiter;
        this.callers = callers;
        this.inspector = inspector;
    }

    Map<String, Object> usage(Fields fields) {
        Policy policy =
                limiter.policy(fields.allowOnly(Callers.FIELDS, "policy").required("policy"));
        Caller caller = callers.required(policy, fields);
        Decision decision = limiter.peek(policy.name(), caller);
        Map<String, Object> usage = heading(policy);
        usage.putAll(standing(policy, caller, decision, fields));
        usage.putAll(verdict(decision));
        return usage;
    }

    Map<String, Object> explain(Fields fields) {
        fields.allowOnly(List.of("method", "path", "apiKey", "user", "address", "caller", "plan"));
        List<Applied> applying = policiesOn(fields);
        Map<Policy, Caller> known = new LinkedHashMap<>();
        List<Charge> charges = new ArrayList<>();
        for (Applied applied : applying) {
            callers.inRequest(applied.policy(), fields).ifPresent(caller -> {
                known.put(applied.policy(), caller);
                charges.add(Charge.of(applied.policy().name(), caller, applied.cost()));
            });
        }
        Decision decision = limiter.peek(charges);
        Map<String, Object> explanation = verdict(decision);
        List<String> meanings = known.keySet().stream()
                .map(policy -> callers.meaningOfCaller(policy, fields))
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        if (meanings.size() > 1) {
            explanation.put(
                    "assumed",
                    "The one 'caller' is taken for each of " + meanings + ". Ask 'usage' of each policy instead");
        }
        if (known.size() < applying.size()
                || meanings.size() > 1
                || applying.stream().anyMatch(applied -> applied.costResolver() != null)) {
            // A policy whose caller or cost is unknown might refuse.
            explanation.remove("allowed", true);
        }
        explanation.put(
                "policies",
                applying.stream()
                        .map(applied -> explain(applied, known.get(applied.policy()), decision, fields))
                        .toList());
        return explanation;
    }

    private List<Applied> policiesOn(Fields fields) {
        String path = fields.required("path").strip();
        String method = fields.optional("method").orElse("GET").strip();
        if (!path.startsWith("/")) {
            throw new IllegalArgumentException(
                    "The 'path' must start with /, and leave out the method, host and context path");
        }
        if (Arrays.stream(HttpMethod.values()).map(HttpMethod::name).noneMatch(method::equalsIgnoreCase)) {
            throw new IllegalArgumentException("The 'method' must be one of " + List.of(HttpMethod.values()));
        }
        return inspector == null || inspector.isExempt(fields.orNull("user"), fields.orNull("address"))
                ? List.of()
                : inspector.forPath(method, path);
    }

    private Map<String, Object> explain(Applied applied, @Nullable Caller caller, Decision decision, Fields fields) {
        Map<String, Object> view = heading(applied.policy());
        view.put("key", applied.key());
        view.put("cost", applied.cost());
        Views.putIfPresent(view, "costResolver", applied.costResolver());
        view.putAll(
                caller == null
                        ? Map.of("needs", callers.needs(applied.policy()))
                        : standing(applied.policy(), caller, decision, fields));
        return view;
    }

    private Map<String, Object> heading(Policy policy) {
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("policy", policy.name());
        view.put("mode", Names.dashed(limiter.modeOf(policy.name())));
        return view;
    }

    private Map<String, Object> standing(Policy policy, Caller caller, Decision decision, Fields fields) {
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("fingerprint", limiter.fingerprint(policy.name(), caller));
        if (!policy.plans().isEmpty()) {
            Optional<String> plan = policy.planOf(caller);
            view.put("plan", plan.orElse("default"));
            // A fingerprint stands for a caller whose plan was seen, and an anonymous caller can be on no other.
            boolean seen = fields.has("fingerprint") && !fields.has("plan");
            if (plan.isEmpty() && !seen && !Caller.ANONYMOUS.equals(caller.plan())) {
                view.put(
                        "assumed",
                        "The caller is taken to be on none of the plans "
                                + policy.plans().keySet() + ". If it is on one, give that as 'plan'");
            }
        }
        view.put(
                "budgets",
                decision.budgets().stream()
                        .filter(budget -> budget.policy().id().equals(policy.id()))
                        .map(Views::of)
                        .toList());
        return view;
    }

    private static Map<String, Object> verdict(Decision decision) {
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("allowed", decision.allowed());
        view.put("degraded", decision.degraded());
        return view;
    }
}
