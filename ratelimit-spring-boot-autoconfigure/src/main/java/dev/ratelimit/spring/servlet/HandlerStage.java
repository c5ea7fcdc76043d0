package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.HttpAdmission;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.context.request.async.WebAsyncUtils;
import org.springframework.web.servlet.HandlerInterceptor;

/** The last stage: it charges for the handler that was really reached, after a forward or a wrong forecast. */
final class HandlerStage implements HandlerInterceptor {
    private final ServletLimiter limiter;

    HandlerStage(ServletLimiter limiter) {
        this.limiter = limiter;
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws IOException {
        HttpAdmission admission = ServletLimiter.admissionOf(request);
        return admission == null
                || !admission.decision().allowed()
                || !reachesNewHandler(request)
                || limiter.admitTo(handler, admission, request, response);
    }

    /** An error page, an included fragment and an async result belong to a request that has been admitted. */
    static boolean reachesNewHandler(HttpServletRequest request) {
        return switch (request.getDispatcherType()) {
            case REQUEST -> true;
            case FORWARD -> request.getAttribute(RequestDispatcher.ERROR_STATUS_CODE) == null;
            case ASYNC -> !WebAsyncUtils.getAsyncManager(request).hasConcurrentResult();
            case ERROR, INCLUDE -> false;
        };
    }
}
