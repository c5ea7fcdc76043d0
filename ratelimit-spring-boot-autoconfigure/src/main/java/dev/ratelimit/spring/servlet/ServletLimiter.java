package dev.ratelimit.spring.servlet;

import dev.ratelimit.Decision;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.http.HttpAdmission;
import dev.ratelimit.spring.http.HttpAdmission.Stage;
import dev.ratelimit.spring.http.HttpLimiter;
import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.store.CallerThread;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.WebUtils;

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

    HttpAdmission open(HttpServletRequest request) {
        HttpAdmission admission = limiter.open(inbound(request));
        request.setAttribute(RateLimitContext.ATTRIBUTE, admission);
        return admission;
    }

    /** Returns the request to pass down the filter chain, or null if it has been answered. */
    @Nullable
    HttpServletRequest filter(
            HttpAdmission admission, Stage stage, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        HttpServletRequest guarded = protect(request, response);
        FormRequest form = guarded instanceof FormRequest wrapper ? wrapper.guard() : null;
        try {
            if (!admit(admission, stage, guarded, response) || !release(form, response)) {
                return null;
            }
        } catch (RuntimeException e) {
            if (refusals.answerThrown(e, request, response) || refusals.answerAsMvcWould(e, request, response)) {
                return null;
            }
            throw e;
        }
        // An interceptor cannot replace the request, so the last filter leaves the wrapper in place for it.
        return form == null || stage == Stage.AFTER_AUTHENTICATION ? guarded : form.onward();
    }

    HttpServletRequest protect(HttpServletRequest request, HttpServletResponse response) {
        return FormRequest.protect(request, response, settings.maxFormBytes());
    }

    /** Returns whether the request may go on to the handler. If not, it has been answered. */
    boolean admitTo(Object handler, HttpAdmission admission, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        FormRequest form = WebUtils.getNativeRequest(request, FormRequest.class);
        if (form != null) {
            form.guard();
        }
        admission.reach(
                handler,
                () -> String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE)),
                inbound(request));
        return admit(admission, Stage.HANDLER, request, response) && release(form, response);
    }

    private boolean admit(
            HttpAdmission admission, Stage stage, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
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
            if (!admission.admit(new ServletHeaders(response))) {
                refusals.write(admission, request, response);
                return false;
            }
        } while (admission.awaitsUpload());
        return true;
    }

    private ServletInbound inbound(HttpServletRequest request) {
        return new ServletInbound(request, stack, settings.proxies());
    }

    /** Returns false if the form could not be read, and the request has been answered. */
    private static boolean release(@Nullable FormRequest form, HttpServletResponse response) throws IOException {
        HttpStatusCode fault = form == null ? null : form.release();
        if (fault != null) {
            response.setStatus(fault.value());
            response.setContentType(MediaType.TEXT_PLAIN_VALUE);
            response.getWriter().write("The form is too large, is cut short, or names an unknown charset.");
        }
        return fault == null;
    }
}
