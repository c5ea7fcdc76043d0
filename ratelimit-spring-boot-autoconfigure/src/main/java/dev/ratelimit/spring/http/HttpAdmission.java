package dev.ratelimit.spring.http;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Mode;
import dev.ratelimit.Refusal;
import dev.ratelimit.spring.policy.Admission;
import dev.ratelimit.spring.policy.Admissions;
import dev.ratelimit.spring.policy.Arguments;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeySource;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.MethodLimits;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.util.pattern.PathPattern;

/**
 * A request's {@link Admission}. An adapter calls {@link #decide} at each {@link Stage}, which charges the policies
 * whose callers have become known, then {@link #beforeResponse} and {@link #finish(int, InboundRequest,
 * ResponseHeaders)}.
 */
public final class HttpAdmission extends Admission {
    /** The status of a request that was cancelled before it had one. Its work may have been done. */
    public static final int NO_STATUS = 0;

    private static final Duration PLACE_WAIT = Duration.ofMillis(200);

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
    private @Nullable RequestResolvers resolvers;
    private @Nullable Integer credentials;
    private @Nullable Integer passedAs;
    private final ShownHeaders headers;
    private int thrownStatus;
    private @Nullable RuntimeException fault;
    private boolean exemptCaller;
    private boolean authenticationPassed;
    private boolean awaitsUpload;

    /** The handler's arguments, from {@link #bind} until their stage is admitted. */
    private @Nullable Object @Nullable [] arguments;

    HttpAdmission(Admissions shared, HttpRules rules, InboundRequest request) {
        super(shared);
        this.rules = rules;
        headers = new ShownHeaders(rules.headers);
        route = request.route(rules.routes, null);
        uri = request.uri();
        method = request.method();
    }

    public Route route() {
        return route;
    }

    public ShownHeaders headers() {
        return headers;
    }

    /** Writes the headers again from a look at the store, for which it blocks. Call it if {@link #isStale}. */
    public void refreshHeaders(ResponseHeaders response) {
        if (decision().allowed()) {
            headers.replace(this::peek, response);
        }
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

    /** Whether this is the handler that was reached, and a key or the cost is read from its arguments. */
    public boolean readsArgumentsOf(Method handler) {
        Arguments read = route.handler().arguments();
        return read != null && read.areOf(handler);
    }

    /** Gives the handler's arguments, after which {@link Stage#HANDLER} is decided once more. */
    public void bind(@Nullable Object[] values, InboundRequest request) {
        arguments = values;
        if (route.cost().expression() != null && decision().allowed()) {
            revise((policy, charged) -> costOn(policy, request));
        }
    }

    /** The request's keys, for a call that is made on its behalf. */
    public KeySource keys(InboundRequest request) {
        return new RequestKeys(this, request, false);
    }

    public boolean hasExemptCaller(InboundRequest request) {
        return rules.exemptions.coverCaller(new RequestKeys(this, request, false), request, true);
    }

    /** Decides the policies that are due. While {@link #awaitsUpload}, call it again for the same stage. */
    public CompletableFuture<Decision> decide(Stage stage, InboundRequest request, Executor executor) {
        if (stage == Stage.AFTER_AUTHENTICATION) {
            passAuthentication(request);
        }
        boolean mayReadUpload = awaitsUpload;
        awaitsUpload = false;
        // On an exempt path, a charge is handed back unless the credentials prove wrong.
        boolean mayBeRefunded =
                route.exempt() || (stage != Stage.HANDLER && !route.forecast().certain());
        mayBeRefunded |= arguments == null && route.readsArguments();
        RequestKeys keys = new RequestKeys(this, request, stage == Stage.HANDLER && request.isUpload());
        if (!isExempt(stage, keys)) {
            for (KeyedPolicy policy : route.policies()) {
                if (has(policy.policy())) {
                    checkUpload(policy, keys);
                    continue;
                }
                if (!applies(policy) || awaitsArguments(policy)) {
                    continue;
                }
                if (policy.needsAuthentication() && stage == Stage.BEFORE_AUTHENTICATION) {
                    mayBeRefunded |= limiter.modeOf(policy.name()) == Mode.ENFORCE;
                } else if (!mayReadUpload && isInUpload(policy, request)) {
                    awaitsUpload = true;
                } else {
                    meet(policy, keys);
                }
            }
            mayBeRefunded |=
                    awaitsUpload || (stage == Stage.BEFORE_AUTHENTICATION && rules.exemptions.mayCoverUser(request));
        }
        if (stage == Stage.BEFORE_AUTHENTICATION && (mayBeRefunded || countsEndings())) {
            credentials = Objects.hash(
                    request.header(HttpHeaders.AUTHORIZATION),
                    request.header(rules.settings.apiKeyHeader()),
                    request.header(HttpHeaders.COOKIE),
                    client(request).callerId());
        }
        if (stage == Stage.BEFORE_AUTHENTICATION && mayBeRefunded && hasTurnToTake()) {
            passedAs = PassedRequests.hashOf(request, route, keys.address(), rules.settings.apiKeyHeader());
            takesTurnsEarly = !rules.passed.contains(passedAs);
        }
        return decide(!mayBeRefunded, executor, request::hasHungUp);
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
        arguments = awaitsUpload ? arguments : null;
        if (route.exempt() && decision().refusal() == Refusal.RATE_LIMITER_UNAVAILABLE) {
            // A probe that fails because Redis does would have every instance restarted.
            exemptCaller();
        }
        if (!decision().allowed()) {
            return false;
        }
        headers.afterStage(route.exempt() ? Decision.unlimited() : decision(), response);
        RuntimeException thrown = awaitsUpload ? null : fault;
        if (thrown != null) {
            fault = null;
            throw thrown;
        }
        return true;
    }

    /** Sets a refusal's headers, and returns the rest of the answer. */
    public Rejection reject(ResponseHeaders response) {
        report(this::routeName);
        headers.refused();
        return rules.rejections.of(decision(), response);
    }

    /** The last moment to change headers, and the first at which nothing more can refuse the request. */
    public void beforeResponse(int status, InboundRequest request, ResponseHeaders response) {
        headers.beforeResponse(decision(), request, response);
        if (authenticationPassed && status < 300 && countsEndings()) {
            // A stream may go on for hours.
            endAttempts(policy -> true);
        }
        if (!route.exempt()) {
            report(this::routeName);
        }
    }

    /**
     * Notes an exception from a handler or a filter, since a catch-all handler may turn the caller's fault into a 500.
     */
    public void handlerThrew(Throwable thrown) {
        threw(thrown);
        thrownStatus = ThrownStatus.of(thrown);
    }

    /** Call once when the request has ended, also if it was refused. */
    public void finish(int sentStatus, InboundRequest request, ResponseHeaders response) {
        int status = hasUserStoreFailed() ? 500 : sentStatus >= 500 && thrownStatus != 0 ? thrownStatus : sentStatus;
        if (passedAs != null && awaitsAuthentication()) {
            rules.passed.remove(passedAs);
        }
        if (hasRefundStatuses()) {
            refundIf((policy, caller) -> isRefunded(policy, sentStatus, status));
        }
        if (status == 401) {
            refundIf((policy, caller) -> !route.exempt() && InventedKeys.wouldLinger(policy, caller, decision()));
            if (!Credentials.isChallenge(this, request, response)) {
                failed();
            }
        }
        if (route.exempt() && decision().allowed() && !hasFailed() && status != 401 && status != 403) {
            exemptCaller();
        } else if (status == NO_STATUS && (method.equals("GET") || method.equals("HEAD"))) {
            // Browsers cancel these all the time, and a guess that changes nothing is of no use without its answer.
            finish(Ending.SUCCESS);
        } else if (status == 406 || status == NO_STATUS) {
            // Spring finds that it cannot meet an Accept header only after the handler has done its work.
            finish(Ending.UNKNOWN);
        } else {
            finish(status >= 500 ? Ending.ERROR : status >= 400 ? Ending.FAILURE : Ending.SUCCESS);
        }
    }

    /**
     * A client has its whole response before the server ends the request, and before Redis hears of that. Its next
     * request, on any instance, may therefore find the place still taken, although it never had two in flight.
     */
    @Override
    protected Duration placeWait() {
        return PLACE_WAIT;
    }

    @Override
    protected boolean expectsRevision() {
        return arguments == null && route.cost().expression() != null;
    }

    /** Users behind one address wait for its held tokens apart, so that one who floods leaves the others a place. */
    @Override
    protected @Nullable Caller holdWaiter() {
        return credentials == null ? null : Caller.anonymous("credentials " + credentials);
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

    @Nullable
    Caller argumentCaller(Key.Part part, KeyedPolicy policy) {
        return Objects.requireNonNull(route.handler().arguments())
                .caller(part, policy, Objects.requireNonNull(arguments));
    }

    RequestResolvers resolvers() {
        if (resolvers == null) {
            resolvers = new RequestResolvers();
        }
        return resolvers;
    }

    /**
     * A quota goes by the status that the client saw. A policy on failures goes by the real one, or a guess whose
     * answer the application turns into a 500 would be free.
     */
    private boolean isRefunded(KeyedPolicy policy, int sentStatus, int realStatus) {
        return policy.policy().count().countsFailures()
                ? policy.refundOn().contains(realStatus) && (!hasFailed() || realStatus == 401)
                : policy.refundOn().contains(sentStatus);
    }

    private void passAuthentication(InboundRequest request) {
        authenticationPassed = true;
        takesTurnsEarly = false;
        if (passedAs != null) {
            rules.passed.add(passedAs);
        }
        if (!isAt(request)) {
            follow(request.route(rules.routes, null), request);
        } else if (route.operator() && !hasFailed()) {
            // An operator whom the application's filters have let through has guessed nothing.
            exemptCaller();
        }
        if (countsEndings()) {
            endAttempts(policy -> !Credentials.handlerMayCheck(policy, this, request));
        }
    }

    /**
     * A policy on paths must also stop requests that never get as far as their arguments. It takes 1 at its usual
     * stage, which {@link #bind} corrects.
     */
    private boolean awaitsArguments(KeyedPolicy policy) {
        return arguments == null
                && route.handler().needsArguments(policy)
                && rules.routes.pathsOf(policy).isEmpty();
    }

    private static boolean isInUpload(KeyedPolicy policy, InboundRequest request) {
        return policy.key().has(Key.Kind.PARAM)
                && policy.key().names(Key.Kind.PARAM).stream().anyMatch(request::isInUpload);
    }

    /** A key in the query spares reading the upload. Once the server has parsed that anyway, it must not disagree. */
    private void checkUpload(KeyedPolicy policy, RequestKeys keys) {
        if (keys.uploadParsed() && policy.key().has(Key.Kind.PARAM)) {
            callerOn(policy, keys);
        }
    }

    private Caller callerOn(KeyedPolicy policy, RequestKeys keys) {
        try {
            return policy.callerIn(keys);
        } catch (RuntimeException e) {
            noteFault(e, policy);
            return Caller.anonymous(keys.address());
        }
    }

    private boolean isAt(InboundRequest request) {
        return uri.equals(request.uri()) && method.equals(request.method());
    }

    /**
     * A request that was foreseen wrongly owes what the new route says. One that moved owes the higher cost of both.
     */
    private void follow(Route next, InboundRequest request) {
        boolean moved = !isAt(request);
        if (moved && next.exempt()) {
            return;
        }
        Route previous = route;
        route = next;
        uri = request.uri();
        method = request.method();
        if (!next.cost().equals(previous.cost())) {
            resolvers().forgetCosts();
        }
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

    private boolean applies(KeyedPolicy policy) {
        return !(route.exempt()
                        && (policy.needsAuthentication() || policy.policy().isGlobal()))
                && limiter.modeOf(policy.name()) != Mode.OFF;
    }

    private void meet(KeyedPolicy policy, RequestKeys keys) {
        rules.addresses.watchForProxy(keys.request());
        if (policy.policy().isGlobal()
                && (!policy.policy().maxWait().isZero() || policy.policy().algorithm() == Algorithm.LEAKY_BUCKET)) {
            client(keys.request());
        }
        Caller caller = callerOn(policy, keys);
        caller = route.exempt() ? Exemptions.guesser(caller, policy, route, limiter.overrides()) : caller;
        if (caller != null) {
            add(policy, caller, costOn(policy, keys.request()));
        }
    }

    private long costOn(KeyedPolicy policy, InboundRequest request) {
        String resolver = route.cost().resolver();
        if (!policy.countsCost() || route.exempt()) {
            return 1;
        }
        String expression = route.cost().expression();
        try {
            if (expression != null && arguments != null) {
                return Objects.requireNonNull(route.handler().arguments()).cost(expression, arguments);
            }
            return resolver == null ? route.cost().tokens() : resolvers().cost(resolver, request);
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
    @Override
    protected @Nullable String routeName() {
        PathPattern pattern = route.pattern();
        return pattern == null ? null : (PathRule.METHODS.contains(method) ? method : "OTHER") + " " + pattern;
    }
}
