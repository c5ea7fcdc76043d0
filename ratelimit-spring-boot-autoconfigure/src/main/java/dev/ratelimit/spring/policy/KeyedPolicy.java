package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Count;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A policy, with the key that names its callers.
 *
 * @param needsAuthentication whether the caller is known only after the application's filters have run
 * @param refundOn the statuses whose requests are refunded
 * @param refreshable whether a refresh replaces it along with this value. The application's own policies are not.
 */
public record KeyedPolicy(Policy policy, Key key, boolean needsAuthentication, Statuses refundOn, boolean refreshable) {
    private static final Caller EVERYONE = Caller.of("");

    public String name() {
        return policy.name();
    }

    /** Work that began before a refresh keeps the limits that go with its keys and costs. */
    Charge charge(Caller caller, long cost) {
        return new Charge(name(), caller, cost, refreshable ? policy : null);
    }

    public boolean countsCost() {
        return policy.count() == Count.COST;
    }

    /** The caller that the key names, on the plan that {@code plan-from} gives if the policy has that. */
    public Caller callerIn(KeySource source) {
        Caller caller = joinParts(source);
        Key.Part planFrom = key.planFrom();
        if (planFrom == null || Caller.ANONYMOUS.equals(caller.plan())) {
            return caller;
        }
        Caller plan = source.callerOf(planFrom, this);
        return caller.withPlan(plan == null ? null : plan.id());
    }

    /**
     * Makes one caller of the key's parts. Their ids are joined with {@code +} and escaped, and a missing one is
     * marked, so that no two callers' ids are alike. The first part with a plan or limits of its own gives them to the
     * whole.
     */
    private Caller joinParts(KeySource source) {
        List<Key.Part> parts = key.parts();
        if (parts.size() == 1) {
            Caller caller = callerOf(parts.get(0), source);
            return caller == null ? Caller.anonymous(source.address()) : caller;
        }
        StringJoiner id = new StringJoiner("+");
        Caller model = EVERYONE;
        boolean missing = false;
        for (int i = 0; i < parts.size(); i++) {
            Caller caller = callerOf(parts.get(i), source);
            if (caller == null || caller.isAnonymous()) {
                missing = true;
                id.add("%@" + source.address());
            } else {
                String escaped = caller.id().replace("%", "%25");
                id.add(i == parts.size() - 1 ? escaped : escaped.replace("+", "%2b"));
                model = model.equals(EVERYONE) ? caller.withId("") : model;
            }
        }
        return missing ? Caller.of(id.toString(), Caller.ANONYMOUS) : model.withId(id.toString());
    }

    /** The limits of the caller's plan, or else the policy's, before any override. */
    public List<Limit> configuredLimits(Caller caller) {
        return policy.planOf(caller).map(policy.plans()::get).orElse(policy.limits());
    }

    /** The caller with these limits as its own on this policy. None is unlimited. */
    public Caller withLimits(Caller caller, List<Limit> limits) {
        String text = limits.stream().map(Limit::toString).collect(Collectors.joining(","));
        return caller.withLimitsFor(name(), limits.isEmpty() ? "unlimited" : text);
    }

    private @Nullable Caller callerOf(Key.Part part, KeySource source) {
        return switch (part.kind()) {
            case GLOBAL -> EVERYONE;
            case IP -> Caller.of(source.address());
            default -> source.callerOf(part, this);
        };
    }
}
