package dev.ratelimit.spring.servlet;

import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.policy.Key;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.util.pattern.PathPattern;

/**
 * The record of one request's way through the gate: what it has been charged, so that it is charged once. It outlives
 * the request as the handler's {@link RateLimitContext}, and so keeps no reference to it.
 */
final class Passage implements RateLimitContext {
    private final RateLimiter limiter;
    private final Callers callers;
    private final List<WebPolicy> met = new ArrayList<>(4);
    private final List<Charge> charges = new ArrayList<>(4);

    /** How many of the charges the decision covers. */
    private int decided;

    private Route route;
    private String uri;
    private String method;
    private @Nullable Long cost;
    private boolean exemptCaller;
    private boolean authenticationPassed;
    private @Nullable RuntimeException costFault;
    private @Nullable RuntimeException resolverFault;
    private volatile Decision decision = Decision.unlimited();
    private volatile boolean failed;
    private volatile boolean reported;

    Passage(RateLimiter limiter, Callers callers, Route route, HttpServletRequest request) {
        this.limiter = limiter;
        this.callers = callers;
        this.route = route;
        this.uri = request.getRequestURI();
        this.method = request.getMethod();
    }

    static @Nullable Passage of(HttpServletRequest request) {
        return request.getAttribute(ATTRIBUTE) instanceof Passage passage ? passage : null;
    }

    Route route() {
        return route;
    }

    Callers callers() {
        return callers;
    }

    /** Whether the request is still where its route was found, and has not been forwarded or rewritten. */
    boolean isAt(HttpServletRequest request) {
        return uri.equals(request.getRequestURI()) && method.equals(request.getMethod());
    }

    /**
     * Follows the request to another route. If it was foreseen wrongly, it owes what the new one says; if it moved, it
     * owes the dearer of both. Where a charge changes, all are handed back and asked for again, and so stay atomic.
     */
    void follow(Route next, HttpServletRequest request) {
        boolean moved = !isAt(request);
        if (moved && next.exempt()) {
            return;
        }
        boolean wasExempt = route.exempt();
        if (!next.cost().equals(route.cost())) {
            cost = null;
            costFault = null;
        }
        route = next;
        uri = request.getRequestURI();
        method = request.getMethod();
        for (int i = met.size() - 1; i >= 0; i--) {
            Charge charge = charges.get(i);
            boolean applies = next.policies().contains(met.get(i));
            if (wasExempt != next.exempt() || (!applies && !moved)) {
                handBack();
                met.remove(i);
                charges.remove(i);
            } else if (applies) {
                long due = costOn(met.get(i), request);
                if (moved ? due > charge.cost() : due != charge.cost()) {
                    handBack();
                    charges.set(i, Charge.of(charge.policy(), charge.caller(), due));
                }
            }
        }
    }

    boolean hasMet(WebPolicy policy) {
        return met.contains(policy);
    }

    /** Adds the policy's charge to those that are {@linkplain #pending pending}. */
    void meet(WebPolicy policy, HttpServletRequest request) {
        Caller caller = callerOn(policy, request);
        if (route.exempt()) {
            caller = ExemptPathCredentials.of(caller, policy, route);
            if (caller == null) {
                return;
            }
        }
        charges.add(Charge.of(policy.name(), caller, costOn(policy, request)));
        met.add(policy);
    }

    List<Charge> pending() {
        return decided == charges.size() ? List.of() : charges.subList(decided, charges.size());
    }

    /** Who would be held for a turn on the pending charges, or null if none of them throttles. */
    @Nullable
    Caller throttled(HttpServletRequest request) {
        Caller waiter = null;
        for (int i = decided; i < met.size(); i++) {
            Policy policy = met.get(i).policy();
            if (!policy.maxWait().isZero() && limiter.modeOf(policy.name()) == Mode.ENFORCE) {
                if (!policy.isGlobal()) {
                    Caller caller = charges.get(i).caller();
                    // All spellings of a parameter wait for one budget, so they share one caller's places.
                    return met.get(i).parameters().isEmpty() ? caller : caller.withId(Key.fold(caller.id()));
                }
                waiter = Caller.anonymous(callers.address(request).callerId());
            }
        }
        return waiter;
    }

    Decision reserve(Duration patience) {
        decision = limiter.reserve(decision, pending(), patience);
        decided = charges.size();
        return decision;
    }

    /** Refuses the request on a decision that the application asked for itself. */
    void refuse(Decision refusal) {
        handBack();
        decision = refusal;
    }

    boolean isExemptCaller() {
        return exemptCaller;
    }

    void exemptCaller() {
        handBack();
        met.clear();
        charges.clear();
        exemptCaller = true;
    }

    boolean awaitsAuthentication() {
        return !authenticationPassed && decision.allowed();
    }

    /** An operator whom the application's filters have let through has guessed nothing, whatever the endpoint answers. */
    void passedAuthentication(HttpServletRequest request) {
        authenticationPassed = true;
        if (route.operator() && !failed && isAt(request)) {
            exemptCaller();
        }
    }

    /** Whether anything is charged that the request's ending may hand back. */
    boolean awaitsEnding() {
        for (int i = 0; i < met.size(); i++) {
            if (route.exempt() || met.get(i).countsEndings()) {
                return true;
            }
        }
        return false;
    }

    void end(int status) {
        if (!decision.allowed()) {
            return;
        }
        if (route.exempt() && !failed && status != 401 && status != 403) {
            limiter.refund(decision);
        } else if (!failed && status == 406) {
            // Spring finds that it cannot meet an Accept header only after the handler has done its work.
            limiter.finish(decision, Ending.UNKNOWN);
        } else if (failed || (status >= 400 && status < 500)) {
            limiter.finish(decision, Ending.FAILURE);
        } else {
            limiter.finish(decision, status >= 500 ? Ending.ERROR : Ending.SUCCESS);
        }
    }

    /** Whether listeners have yet to hear of a request that met a policy. */
    boolean isUnreported() {
        return !reported && (!decision.allowed() || (decided > 0 && !route.exempt()));
    }

    synchronized boolean claimReport() {
        boolean first = isUnreported();
        reported |= first;
        return first;
    }

    /** The route for listeners. Clients can invent methods, so only the standard ones are named. */
    @Nullable
    String routeName() {
        PathPattern pattern = route.pattern();
        return pattern == null ? null : (PathRule.METHODS.contains(method) ? method : "OTHER") + " " + pattern;
    }

    @Override
    public Decision decision() {
        return decision;
    }

    @Override
    public void failed() {
        failed = true;
    }

    @Override
    public void settle(long realCost) {
        limiter.settle(decision, realCost);
    }

    @Override
    public void settle(String policy, long realCost) {
        limiter.settle(decision, policy, realCost);
    }

    /** Throws what a resolver threw. That waits until the request is charged, or it would be a way round every limit. */
    void throwResolverFault() {
        RuntimeException fault = resolverFault;
        resolverFault = null;
        if (fault != null) {
            throw fault;
        }
    }

    private void noteFault(RuntimeException fault, WebPolicy policy) {
        if (resolverFault == null && limiter.modeOf(policy.name()) == Mode.ENFORCE) {
            resolverFault = fault;
        }
    }

    private Caller callerOn(WebPolicy policy, HttpServletRequest request) {
        try {
            return callers.of(policy, route, request);
        } catch (RuntimeException e) {
            noteFault(e, policy);
            return Caller.anonymous(callers.address(request).callerId());
        }
    }

    private long costOn(WebPolicy policy, HttpServletRequest request) {
        if (!policy.countsCost() || route.exempt()) {
            return 1;
        }
        if (cost == null) {
            try {
                cost = route.cost().of(request);
            } catch (RuntimeException e) {
                cost = 1L;
                costFault = e;
            }
        }
        if (costFault != null) {
            noteFault(costFault, policy);
        }
        return cost;
    }

    private void handBack() {
        limiter.refund(decision);
        decision = decision.startOver();
        decided = 0;
    }
}
