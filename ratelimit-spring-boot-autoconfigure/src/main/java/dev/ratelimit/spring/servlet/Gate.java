package dev.ratelimit.spring.servlet;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Mode;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Refusal;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RejectionWriter;
import dev.ratelimit.spring.http.ClientAddresses;
import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.spring.policy.RequestListener;
import dev.ratelimit.spring.policy.WaitingRoom;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.util.WebUtils;

/**
 * Admits, holds or refuses a request. It is asked at three stages, and each time decides in one step the policies whose
 * callers have become known: see {@link EntryFilter}, {@link AuthenticatedFilter} and {@link GateInterceptor}.
 */
final class Gate {

    /** Each policy's max-wait is what bounds a wait. */
    private static final Duration PATIENT = Duration.ofDays(366);

    enum Stage {
        BEFORE_AUTHENTICATION,
        AFTER_AUTHENTICATION
    }

    private final RateLimiter limiter;
    private final WebSettings settings;
    private final ApplicationContext context;
    private final Supplier<Routes> routes;
    private final Supplier<Observers> observers;
    private final Exemptions exemptions;
    private final ClientAddresses addresses;
    private final WaitingRoom waitingRoom;
    private final LimitHeaders headers;
    private final Supplier<Rejections> rejections;

    /** Filters are made before the handler mappings and most other beans, so those are looked up on first use. */
    Gate(RateLimiter limiter, WebSettings settings, ApplicationContext context) {
        this.limiter = limiter;
        this.settings = settings;
        this.context = context;
        this.routes = SingletonSupplier.of(() -> new Routes(limiter, settings, context));
        this.observers = SingletonSupplier.of(() -> new Observers(
                context.getBeanProvider(RequestListener.class).orderedStream().toList()));
        this.exemptions = new Exemptions(settings);
        this.addresses = new ClientAddresses(settings.addresses(), settings.proxies());
        this.waitingRoom = new WaitingRoom(settings.maxWaiting());
        this.headers = new LimitHeaders(settings.headers(), settings.clock());
        this.rejections = SingletonSupplier.of(() -> new Rejections(
                settings,
                headers,
                new RefusalCors(context),
                context.getBeanProvider(RejectionWriter.class).getIfAvailable()));
    }

    /** Finishes start-up, so that no fault in the configuration waits for a request. */
    void start(String contextPath) {
        new RouteChecks(routes(), limiter).run(contextPath);
        Objects.requireNonNull(observers.get());
        Objects.requireNonNull(rejections.get());
    }

    Routes routes() {
        return routes.get();
    }

    Passage open(HttpServletRequest request) {
        Callers callers = new Callers(addresses, settings.proxies(), settings.apiKeyHeader());
        Passage passage = new Passage(limiter, callers, routes().of(request, null), request);
        request.setAttribute(RateLimitContext.ATTRIBUTE, passage);
        return passage;
    }

    /** Finds the route again, for a request that has moved or has {@code reached} another handler than was foreseen. */
    private void follow(
            Passage passage,
            @Nullable HandlerLimits reached,
            HttpServletRequest request,
            HttpServletResponse response) {
        passage.follow(routes().of(request, reached), request);
        if (passage.decision().budget() == null) {
            retract(request, response);
        }
    }

    /** Returns the request to pass down the filter chain, or null if it has been answered. */
    @Nullable
    HttpServletRequest filter(Passage passage, Stage stage, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        HttpServletRequest guarded = protect(request, response);
        FormRequest form = guarded instanceof FormRequest wrapper ? wrapper.guard() : null;
        if (stage == Stage.AFTER_AUTHENTICATION) {
            if (!passage.isAt(request)) {
                follow(passage, null, guarded, response);
            }
            passage.passedAuthentication(request);
        }
        try {
            if (!admit(passage, stage, guarded, response)) {
                return null;
            }
        } catch (RuntimeException e) {
            if (answerThrown(e, request, response) || answerAsMvcWould(e, request, response)) {
                return null;
            }
            throw e;
        }
        if (form == null) {
            return request;
        }
        if (!release(form, response)) {
            return null;
        }
        // An interceptor cannot replace the request, so the last filter leaves the wrapper in place for it.
        return stage == Stage.AFTER_AUTHENTICATION ? form : form.onward();
    }

    HttpServletRequest protect(HttpServletRequest request, HttpServletResponse response) {
        return FormRequest.protect(request, response, settings.maxFormBytes());
    }

    /** As {@link #admit}, for a request that has {@code reached} a handler which the filters did not foresee. */
    boolean admitUnforeseen(
            Passage passage, HandlerLimits reached, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        FormRequest form = WebUtils.getNativeRequest(request, FormRequest.class);
        if (form != null) {
            form.guard();
        }
        follow(passage, reached, request, response);
        return admit(passage, Stage.AFTER_AUTHENTICATION, request, response)
                && (form == null || release(form, response));
    }

    /** Returns whether the request may go on. If not, it has been answered. */
    boolean admit(Passage passage, Stage stage, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        if (!isExempt(passage, stage, request, response)) {
            // A key in a multipart body is read only once the other policies have admitted the upload.
            boolean readsUpload = meetPolicies(passage, stage, request, false);
            if (!decide(passage, request, response)) {
                return false;
            }
            if (readsUpload) {
                meetPolicies(passage, stage, request, true);
            }
        }
        if (!decide(passage, request, response)) {
            return false;
        }
        passage.throwResolverFault();
        return true;
    }

    /** Answers for a refusal that the application threw, and returns false if the exception is something else. */
    boolean answerThrown(Throwable thrown, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        Passage passage = Passage.of(request);
        if (passage == null
                || response.isCommitted()
                || !(NestedExceptionUtils.getMostSpecificCause(thrown)
                        instanceof RateLimitExceededException exceeded)) {
            return false;
        }
        passage.refuse(exceeded.decision());
        reject(passage, request, response);
        return true;
    }

    /** The last moment to change headers, and the first at which nothing more can refuse the request. */
    void beforeResponse(Passage passage, boolean crossOrigin, HttpServletResponse response) {
        if (crossOrigin && passage.decision().budget() != null) {
            headers.expose(response);
        }
        observers.get().decided(passage);
    }

    /** Returns false if the form could not be read, and the request has been answered. */
    private static boolean release(FormRequest form, HttpServletResponse response) throws IOException {
        HttpStatusCode fault = form.release();
        if (fault != null) {
            response.setStatus(fault.value());
            response.setContentType(MediaType.TEXT_PLAIN_VALUE);
            response.getWriter().write("The form is too large, is cut short, or names an unknown charset.");
        }
        return fault == null;
    }

    /** A resolver runs in a filter, where a {@code ResponseStatusException} for a bad key would become a 500. */
    private boolean answerAsMvcWould(RuntimeException e, HttpServletRequest request, HttpServletResponse response) {
        String name = DispatcherServlet.HANDLER_EXCEPTION_RESOLVER_BEAN_NAME;
        ModelAndView answer = context.containsBean(name)
                ? context.getBean(name, HandlerExceptionResolver.class).resolveException(request, response, null, e)
                : null;
        return answer != null && answer.isEmpty();
    }

    private boolean isExempt(Passage passage, Stage stage, HttpServletRequest request, HttpServletResponse response) {
        if (passage.isExemptCaller()
                || passage.route().policies().isEmpty()
                || exemptions.coverRequest(passage.route(), request)) {
            return true;
        }
        if (exemptions.coverCaller(passage.callers(), stage, request)) {
            passage.exemptCaller();
            retract(request, response);
        }
        return passage.isExemptCaller();
    }

    private void retract(HttpServletRequest request, HttpServletResponse response) {
        request.removeAttribute(RateLimitContext.DECISION_ATTRIBUTE);
        headers.clear(response);
    }

    /** Returns whether a policy was passed over because its key is in an upload. */
    private boolean meetPolicies(Passage passage, Stage stage, HttpServletRequest request, boolean mayReadUpload) {
        Route route = passage.route();
        boolean passedOver = false;
        for (int i = 0; i < route.policies().size(); i++) {
            WebPolicy policy = route.policies().get(i);
            boolean due = policy.needsAuthentication()
                    ? stage == Stage.AFTER_AUTHENTICATION && !route.exempt()
                    : !(route.exempt() && policy.policy().isGlobal());
            if (!due || passage.hasMet(policy) || limiter.modeOf(policy.name()) == Mode.OFF) {
                continue;
            }
            if (!mayReadUpload && keyIsInUpload(policy, request)) {
                passedOver = true;
            } else {
                passage.meet(policy, request);
            }
        }
        return passedOver;
    }

    private static boolean keyIsInUpload(WebPolicy policy, HttpServletRequest request) {
        return !policy.parameters().isEmpty()
                && FormRequest.isMultipart(request)
                && policy.parameters().stream().anyMatch(name -> FormRequest.queryParameter(request, name) == null);
    }

    private boolean decide(Passage passage, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        if (passage.pending().isEmpty()) {
            return true;
        }
        addresses.watchForProxy(new ServletInbound(request, settings.proxies()));
        Decision decision = reserveAndWait(passage, request, response);
        if (!decision.allowed()) {
            // A probe that fails because Redis does would have every instance restarted.
            if (passage.route().exempt() && decision.refusal() == Refusal.RATE_LIMITER_UNAVAILABLE) {
                passage.exemptCaller();
                return true;
            }
            reject(passage, request, response);
            return false;
        }
        request.setAttribute(RateLimitContext.DECISION_ATTRIBUTE, decision);
        if (!passage.route().exempt()) {
            headers.write(decision, response);
        }
        return true;
    }

    private Decision reserveAndWait(Passage passage, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        Caller waiter = passage.throttled(request);
        if (waiter == null || !waitingRoom.tryEnter(waiter)) {
            return passage.reserve(Duration.ZERO);
        }
        try {
            Decision decision = passage.reserve(PATIENT);
            if (decision.allowed() && !decision.delay().isZero()) {
                limiter.awaitTurn(decision);
                response.addHeader(
                        "Server-Timing",
                        "ratelimit;dur=" + decision.delay().plusNanos(999_999).toMillis());
            }
            return decision;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while the request waited for its turn");
        } finally {
            waitingRoom.leave(waiter);
        }
    }

    private void reject(Passage passage, HttpServletRequest request, HttpServletResponse response) throws IOException {
        request.setAttribute(RateLimitContext.DECISION_ATTRIBUTE, passage.decision());
        observers.get().refused(passage, request);
        rejections.get().write(passage.decision(), request, response);
    }
}
