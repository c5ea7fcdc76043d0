package dev.ratelimit.spring.servlet;

import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.context.request.async.WebAsyncUtils;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;

/** The gate's last stage: it charges for the handler that was really reached, after a forward or a wrong forecast. */
final class GateInterceptor implements HandlerInterceptor {
    private final Gate gate;

    GateInterceptor(Gate gate) {
        this.gate = gate;
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws IOException {
        Passage passage = Passage.of(request);
        if (passage == null || !passage.decision().allowed() || !reachesNewHandler(request)) {
            return true;
        }
        HandlerLimits reached = gate.routes()
                .limitsOf(
                        handler,
                        () -> request.getMethod() + " "
                                + request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE));
        boolean foreseen =
                passage.isAt(request) && reached.equals(passage.route().handler());
        // A filter may forward the request before it reaches the second stage, so this one always asks.
        return foreseen
                ? gate.admit(passage, Gate.Stage.AFTER_AUTHENTICATION, request, response)
                : gate.admitUnforeseen(passage, reached, request, response);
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
