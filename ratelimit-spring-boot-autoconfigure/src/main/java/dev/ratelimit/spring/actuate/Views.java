package dev.ratelimit.spring.actuate;

import dev.ratelimit.Budget;
import dev.ratelimit.EffectiveLimits;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.StoreStatus;
import dev.ratelimit.text.Durations;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The limiter's types as operators read them. They are plain maps, so no version or setting of Jackson changes them.
 */
final class Views {
    static final List<String> BLOCKED = List.of("blocked");

    private Views() {}

    static Map<String, Object> of(StoreStatus status) {
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("type", status.type());
        view.put("state", status.up() ? "up" : "down");
        view.put("instances", status.instances());
        view.put("outages", status.outages());
        view.put("degradedDecisions", status.degradedDecisions());
        return view;
    }

    static Map<String, Object> of(Budget budget) {
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("limit", budget.limit().toString());
        view.put("capacity", budget.capacity());
        view.put("remaining", budget.remaining());
        putIfPresent(view, "used", budget.used());
        putIfPresent(view, "resetsAt", Objects.toString(budget.resetsAt(), null));
        view.put("resetSeconds", Durations.ceilSeconds(budget.resetAfter()));
        view.put("retrySeconds", Durations.ceilSeconds(budget.retryAfter()));
        view.put("banned", budget.banned());
        putIfPresent(
                view,
                "refusal",
                budget.refusal() == null ? null : budget.refusal().code());
        return view;
    }

    static List<String> of(EffectiveLimits limits) {
        return limits.blocked() ? BLOCKED : of(limits.limits());
    }

    static Map<String, Object> byPlan(Policy policy, Function<String, EffectiveLimits> limitsOn) {
        Map<String, Object> view = new LinkedHashMap<>();
        policy.plans().keySet().forEach(plan -> view.put(plan, of(limitsOn.apply(plan))));
        return view;
    }

    static List<String> of(List<Limit> limits) {
        return limits.isEmpty()
                ? List.of("unlimited")
                : limits.stream().map(Limit::toString).toList();
    }

    static void putIfPresent(Map<String, Object> view, String field, @Nullable Object value) {
        if (value != null) {
            view.put(field, value);
        }
    }
}
