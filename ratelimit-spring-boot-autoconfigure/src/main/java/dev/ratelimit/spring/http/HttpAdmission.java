package dev.ratelimit.spring.http;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Mode;
import dev.ratelimit.Refusal;
import dev.ratelimit.spring.policy.Admission;
import dev.ratelimit.spring.policy.Admissions;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.MethodLimits;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.web.util.pattern.PathPattern;

/**
 * A request's {@link Admission}. An adapter calls {@link #decide} at each {@link Stage}, which charges the policies
 * whose callers have become known, then {@link #beforeResponse} and {@link #finish(int)}.
 */
public final class HttpAdmission extends Admission {
    public enum Stage {
        BEFORE_AUTHENTICATION,
        AFTER_AUTHENTICATION,
        /** After {@link #reach}. */
        HANDLER
    }

    final HttpRules rules;
    private Route route;
    private String uri;
    private String method;
    private Addresses.@Nullable Address client;
    private @Nullable Map<String, Supplier<@Nullable Caller>> resolved;
    private @Nullable Supplier<Long> cost;
    private @Nullable RuntimeException fault;
    private boolean exemptCaller;
    private boolean authenticationPassed;
    private boolean awaitsUpload;

    HttpAdmission(Admissions shared, HttpRules rules, InboundRequest request) {
        super(shared);
        this.rules = rules;
        route = request.route(rules.routes, null);
        uri = request.uri();
        method = request.method();
    }

    public Route route() {
        return route;
    }

    public boolean awaitsAuthentication() {
        return !authenticationPassed && decision().allowed();
    }

    /** Whether it matters that authentication fails, so that the adapter should look out for that. */
    public boolean watchesForFailure() {
        return countsEndings() || (route.exempt() && decision() != Decision.unlimited());
    }

    /** Corrects the route for the handler that was really reached, after a forward or a wrong forecast. */
    public void reach(Object handler, Supplier<String> pattern, InboundRequest request) {
        MethodLimits reached = rules.routes.limitsOf(handler, () -> request.method() + " " + pattern.get());
        if (!isAt(request) || !reached.equals(route.handler())) {
            follow(request.route(rules.routes, reached), request);
        }
    }

    /** Decides the policies that are due. While {@link #awaitsUpload}, call it again for the same stage. */
    public CompletableFuture<Decision> decide(Stage stage, InboundRequest request, Executor executor) {
        if (stage == Stage.AFTER_AUTHENTICATION) {
            authenticationPassed = true;
            if (!isAt(request)) {
                follow(request.route(rules.routes, null), request);
            } else if (route.operator() && !hasFailed()) {
                // An operator whom the application's filters have let through has guessed nothing.
                exemptCaller();
            }
        }
        boolean mayReadUpload = awaitsUpload;
        awaitsUpload = false;
        RequestKeys keys = new RequestKeys(this, request);
        if (!isExempt(stage, keys)) {
            for (KeyedPolicy policy : route.policies()) {
                if (!isDue(policy, stage)) {
                    continue;
                }
                if (!mayReadUpload
                        && policy.key().has(Key.Kind.PARAM)
                        && policy.key().names(Key.Kind.PARAM).stream().anyMatch(request::isInUpload)) {
                    awaitsUpload = true;
                } else {
                    meet(policy, keys);
                }
            }
        }
        return decide(executor);
    }

    /** Whether a key is in a multipart body, which is read only once the other policies have admitted the upload. */
    public boolean awaitsUpload() {
        return awaitsUpload;
    }

    /**
     * Call when {@link #decide} has completed. Sets an admitted request's headers, and returns whether it may go on.
     *
     * @throws RuntimeException what a resolver threw. That waits until now, or it would be a way round every limit.
     */
    public boolean admit(ResponseHeaders response) {
        if (route.exempt() && decision().refusal() == Refusal.RATE_LIMITER_UNAVAILABLE) {
            // A probe that fails because Redis does would have every instance restarted.
            exemptCaller();
        }
        if (!decision().allowed()) {
            return false;
        }
        if (decision() != shown) {
            show(response);
        }
        RuntimeException thrown = awaitsUpload ? null : fault;
        if (thrown != null) {
            fault = null;
            throw thrown;
        }
        return true;
    }

    private Decision shown = Decision.unlimited();

    private void show(ResponseHeaders response) {
        Decision decision = decision();
        if ((route.exempt() || !rules.headers.write(decision, response)) && shown.budget() != null) {
            rules.headers.clear(response);
        }
        if (!decision.delay().isZero()) {
            response.add(
                    "Server-Timing",
                    "ratelimit;dur=" + decision.delay().plusNanos(999_999).toMillis());
        }
        shown = decision;
    }

    /** Sets a refusal's headers, and returns the rest of the answer. */
    public Rejection reject(ResponseHeaders response) {
        report(this::routeName);
        return rules.rejections.of(decision(), response);
    }

    /** The last moment to change headers, and the first at which nothing more can refuse the request. */
    public void beforeResponse(ResponseHeaders response, boolean crossOrigin) {
        if (crossOrigin && decision().budget() != null) {
            rules.headers.expose(response);
        }
        if (!route.exempt()) {
            report(this::routeName);
        }
    }

    public void finish(int status) {
        if (route.exempt() && !hasFailed() && status != 401 && status != 403) {
            limiter.refund(decision());
        } else if (status == 406) {
            // Spring finds that it cannot meet an Accept header only after the handler has done its work.
            finish(Ending.UNKNOWN);
        } else {
            finish(status >= 500 ? Ending.ERROR : status >= 400 ? Ending.FAILURE : Ending.SUCCESS);
        }
    }

    /** Everyone shares a global budget, so there each address has its own places. */
    @Override
    protected Caller waiterOn(KeyedPolicy policy, Caller caller) {
        return policy.policy().isGlobal() && client != null
                ? Caller.anonymous(client.callerId())
                : super.waiterOn(policy, caller);
    }

    Addresses.Address client(InboundRequest request) {
        if (client == null) {
            client = rules.addresses.of(request.peer());
        }
        return client;
    }

    /** A resolver is asked once, however many policies name it. */
    @Nullable
    Caller resolved(String bean, Supplier<@Nullable Caller> resolver) {
        if (resolved == null) {
            resolved = new HashMap<>(2);
        }
        Caller caller = resolved.computeIfAbsent(bean, absent -> once(resolver)).get();
        return caller == null || caller.id().isBlank() ? null : caller;
    }

    /** Asks now, and repeats the answer or the exception. */
    private static <T extends @Nullable Object> Supplier<T> once(Supplier<T> resolver) {
        try {
            T answer = resolver.get();
            return () -> answer;
        } catch (RuntimeException e) {
            return () -> {
                throw e;
            };
        }
    }

    private boolean isAt(InboundRequest request) {
        return uri.equals(request.uri()) && method.equals(request.method());
    }

    /** A request that was foreseen wrongly owes what the new route says. One that moved owes the higher cost of both. */
    private void follow(Route next, InboundRequest request) {
        boolean moved = !isAt(request);
        if (moved && next.exempt()) {
            return;
        }
        Route previous = route;
        route = next;
        uri = request.uri();
        method = request.method();
        cost = next.cost().equals(previous.cost()) ? cost : null;
        revise((policy, charged) -> {
            if (previous.exempt() != next.exempt()) {
                return null;
            }
            if (!next.policies().contains(policy)) {
                return moved ? charged : null;
            }
            return Math.max(costOn(policy, request), moved ? charged : 0);
        });
    }

    private boolean isExempt(Stage stage, RequestKeys keys) {
        if (exemptCaller || route.policies().isEmpty() || rules.exemptions.coverRequest(route, keys.request())) {
            return true;
        }
        if (rules.exemptions.coverCaller(keys, keys.request(), stage != Stage.BEFORE_AUTHENTICATION)) {
            exemptCaller();
        }
        return exemptCaller;
    }

    private void exemptCaller() {
        revise((policy, charged) -> null);
        exemptCaller = true;
    }

    private boolean isDue(KeyedPolicy policy, Stage stage) {
        boolean known = policy.needsAuthentication()
                ? stage != Stage.BEFORE_AUTHENTICATION && !route.exempt()
                : !(route.exempt() && policy.policy().isGlobal());
        return known && !has(policy) && limiter.modeOf(policy.name()) != Mode.OFF;
    }

    private void meet(KeyedPolicy policy, RequestKeys keys) {
        rules.addresses.watchForProxy(keys.request());
        if (!policy.policy().maxWait().isZero()) {
            client(keys.request());
        }
        Caller caller;
        try {
            caller = policy.callerIn(keys);
        } catch (RuntimeException e) {
            noteFault(e, policy);
            caller = Caller.anonymous(keys.address());
        }
        caller = route.exempt() ? Exemptions.guesser(caller, policy, route) : caller;
        if (caller != null) {
            add(policy, caller, costOn(policy, keys.request()));
        }
    }

    private long costOn(KeyedPolicy policy, InboundRequest request) {
        String resolver = route.cost().resolver();
        if (!policy.countsCost() || route.exempt()) {
            return 1;
        }
        if (resolver == null) {
            return route.cost().tokens();
        }
        cost = cost == null ? once(() -> request.resolveCost(resolver)) : cost;
        try {
            return cost.get() < 0 ? 1 : cost.get();
        } catch (RuntimeException e) {
            noteFault(e, policy);
            return 1;
        }
    }

    private void noteFault(RuntimeException thrown, KeyedPolicy policy) {
        if (fault == null && limiter.modeOf(policy.name()) == Mode.ENFORCE) {
            fault = thrown;
        }
    }

    /** Clients can invent methods, so only the standard ones are named. */
    private @Nullable String routeName() {
        PathPattern pattern = route.pattern();
        return pattern == null ? null : (PathRule.METHODS.contains(method) ? method : "OTHER") + " " + pattern;
    }
}
