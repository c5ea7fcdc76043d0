package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.HttpAdmission;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * The second stage, after every other filter, where the user is known and an upload is not yet parsed. Boot maps
 * a filter of this type to all dispatches, so it also meets a request that another filter has sent elsewhere.
 */
final class AuthenticatedFilter extends OncePerRequestFilter {
    private final ServletLimiter limiter;

    AuthenticatedFilter(ServletLimiter limiter) {
        this.limiter = limiter;
    }

    @Override
    protected boolean shouldNotFilterAsyncDispatch() {
        return false;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        HttpAdmission admission = ServletLimiter.admissionOf(request);
        HttpServletRequest onward = request;
        if (admission != null && HandlerStage.reachesNewHandler(request)) {
            HttpAdmission.Stage stage =
                    admission.awaitsAuthentication() ? HttpAdmission.Stage.AFTER_AUTHENTICATION : null;
            onward = limiter.filter(admission, stage, limiter.guard(request, response), response);
        }
        if (onward != null) {
            chain.doFilter(onward, response);
        }
    }
}
