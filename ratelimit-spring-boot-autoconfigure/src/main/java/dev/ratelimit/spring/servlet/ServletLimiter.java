package dev.ratelimit.spring.servlet;

import dev.ratelimit.Decision;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.http.Forms;
import dev.ratelimit.spring.http.HttpAdmission;
import dev.ratelimit.spring.http.HttpAdmission.Stage;
import dev.ratelimit.spring.http.HttpLimiter;
import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.store.CallerThread;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.servlet.HandlerMapping;

/**
 * Admits, holds or refuses a servlet request, on its own thread. It is asked at three stages: see {@link EntryFilter},
 * {@link AuthenticatedFilter} and {@link HandlerStage}.
 */
final class ServletLimiter {
    private final HttpLimiter limiter;
    private final MvcStack stack;
    private final WebSettings settings;
    private final ServletRefusals refusals;

    ServletLimiter(HttpLimiter limiter, MvcStack stack, WebSettings settings, ServletRefusals refusals) {
        this.limiter = limiter;
        this.stack = stack;
        this.settings = settings;
        this.refusals = refusals;
    }

    static @Nullable HttpAdmission admissionOf(HttpServletRequest request) {
        return request.getAttribute(RateLimitContext.ATTRIBUTE) instanceof HttpAdmission admission ? admission : null;
    }

    /** The admission of the request that this thread works for. */
    static Optional<HttpAdmission> onThisThread() {
        try {
            return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes
                    ? Optional.ofNullable(admissionOf(attributes.getRequest()))
                    : Optional.empty();
        } catch (IllegalStateException requestHasEnded) {
            return Optional.empty();
        }
    }

    /** The request with a guard in it, which is {@linkplain #filter passed on} only where it is needed. */
    HttpServletRequest guard(HttpServletRequest request, HttpServletResponse response) {
        GuardedRequest known = GuardedRequest.in(request);
        GuardedRequest guard = known == null ? new GuardedRequest(request, response, settings.maxFormBytes()) : known;
        guard.guard();
        return known == null ? guard : request;
    }

    HttpAdmission open(HttpServletRequest guarded) {
        HttpAdmission admission = limiter.open(inbound(guarded));
        guarded.setAttribute(RateLimitContext.ATTRIBUTE, admission);
        return admission;
    }

    /**
     * Decides a filter's stage, if it has one, for a request from {@link #guard}. Returns the request to pass down the
     * filter chain, or null if it has been answered.
     */
    @Nullable
    HttpServletRequest filter(
            HttpAdmission admission, @Nullable Stage stage, HttpServletRequest guarded, HttpServletResponse response)
            throws IOException {
        GuardedRequest guard = Objects.requireNonNull(GuardedRequest.in(guarded));
        try {
            if ((stage != null && !admit(admission, stage, guarded, response)) || !isReadable(guard, response)) {
                return null;
            }
        } catch (RuntimeException e) {
            guard.release();
            if (refusals.answerThrown(e, guarded, response) || refusals.answerAsMvcWould(e, guarded, response)) {
                return null;
            }
            throw e;
        } finally {
            guard.release();
        }
        // An interceptor cannot replace the request, so the last filter leaves the guard in place if it may read a
        // body.
        boolean mayReadLater = stage != Stage.BEFORE_AUTHENTICATION
                && (guard.isFormPost() || (stack.hasResolvers() && guard.getContentType() != null));
        return guard.keepsAnything() || mayReadLater || !guard.equals(guarded)
                ? guarded
                : (HttpServletRequest) guard.getRequest();
    }

    /** Returns whether the request may go on to the handler. If not, it has been answered. */
    boolean admitTo(Object handler, HttpAdmission admission, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        HttpServletRequest guarded = guard(request, response);
        GuardedRequest guard = Objects.requireNonNull(GuardedRequest.in(guarded));
        try {
            admission.reach(
                    handler,
                    () -> String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE)),
                    inbound(guarded));
            boolean admitted = admit(admission, Stage.HANDLER, guarded, response) && isReadable(guard, response);
            if (admitted && !guarded.equals(request)) {
                guard.requireNothingKept();
            }
            return admitted;
        } finally {
            guard.release();
        }
    }

    private boolean admit(
            HttpAdmission admission, Stage stage, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        try {
            if (decide(admission, stage, request, response)) {
                return true;
            }
        } catch (CancellationException hungUp) {
            response.setStatus(HttpStatus.TOO_MANY_REQUESTS.value());
            return false;
        }
        refusals.write(admission, request, response);
        return false;
    }

    /**
     * Returns whether the stage admits the request. Throws {@link CancellationException} if the client hangs up first.
     */
    boolean decide(HttpAdmission admission, Stage stage, HttpServletRequest request, HttpServletResponse response)
            throws InterruptedIOException {
        do {
            Decision before = admission.decision();
            CallerThread thread = new CallerThread();
            CompletableFuture<Decision> pending = admission.decide(stage, inbound(request), thread);
            try {
                Decision decision = thread.awaitInterruptibly(pending);
                if (decision != before) {
                    request.setAttribute(
                            RateLimitContext.DECISION_ATTRIBUTE, decision == Decision.unlimited() ? null : decision);
                }
            } catch (InterruptedException e) {
                pending.cancel(false);
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("Interrupted while the request waited for its turn");
            }
            if (!admission.admit(ServletHeaders.of(response))) {
                return false;
            }
        } while (admission.awaitsUpload());
        return true;
    }

    ServletInbound inbound(HttpServletRequest request) {
        return new ServletInbound(request, stack, settings.proxies());
    }

    /** Returns false if the body could not be read, and the request has been answered. */
    private static boolean isReadable(GuardedRequest guard, HttpServletResponse response) throws IOException {
        HttpStatusCode fault = guard.release();
        if (fault != null) {
            response.setStatus(fault.value());
            response.setContentType(MediaType.TEXT_PLAIN_VALUE);
            response.getWriter().write(Forms.UNREADABLE_BODY);
        }
        return fault == null;
    }
}
