package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.HttpAdmission;
import dev.ratelimit.spring.policy.CurrentRequest;
import dev.ratelimit.spring.policy.KeySource;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.server.ResponseStatusException;

/** The servlet request of the thread that calls a limited method, or makes an outgoing call. */
record ServletCurrentRequest(
        ServletLimiter limiter, HttpAdmission admission, HttpServletRequest request, HttpServletResponse response)
        implements CurrentRequest.Blocking {
    static @Nullable ServletCurrentRequest onThisThread(ServletLimiter limiter) {
        HttpAdmission admission = ServletLimiter.onThisThread().orElse(null);
        return admission != null
                        && RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes
                        && attributes.getResponse() != null
                ? new ServletCurrentRequest(limiter, admission, attributes.getRequest(), attributes.getResponse())
                : null;
    }

    @Override
    public <T> T withKeys(Function<KeySource, T> reader) {
        return guarded(guarded -> reader.apply(admission.keys(limiter.inbound(guarded))));
    }

    @Override
    public boolean isExempt() {
        return admission.hasExemptCaller(limiter.inbound(request));
    }

    @Override
    public boolean isHandledBy(Method method) {
        return admission.readsArgumentsOf(method);
    }

    /** A refusal is thrown, and {@link ServletRefusals} answers it. */
    @Override
    public void admit(@Nullable Object[] arguments) {
        guarded(guarded -> {
                    admission.bind(arguments, limiter.inbound(guarded));
                    try {
                        limiter.decide(admission, HttpAdmission.Stage.HANDLER, guarded, response);
                    } catch (CancellationException hungUp) {
                        throw new ResponseStatusException(HttpStatus.TOO_MANY_REQUESTS);
                    } catch (InterruptedIOException e) {
                        throw new UncheckedIOException(e);
                    }
                    return admission.decision();
                })
                .orThrow();
    }

    private <T> T guarded(Function<HttpServletRequest, T> reader) {
        HttpServletRequest guarded = limiter.guard(request, response);
        try {
            return reader.apply(guarded);
        } finally {
            Objects.requireNonNull(GuardedRequest.in(guarded)).release();
        }
    }
}
