package dev.ratelimit.spring.servlet;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * The gate's second stage, after every other filter, where the user is known and an upload is not yet parsed. Boot maps
 * a filter of this type to all dispatches, so it also meets a request that another filter has sent elsewhere.
 */
final class AuthenticatedFilter extends OncePerRequestFilter {
    private final Gate gate;

    AuthenticatedFilter(Gate gate) {
        this.gate = gate;
    }

    @Override
    protected boolean shouldNotFilterAsyncDispatch() {
        return false;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        Passage passage = Passage.of(request);
        HttpServletRequest onward = request;
        if (passage != null && GateInterceptor.reachesNewHandler(request)) {
            onward = passage.awaitsAuthentication()
                    ? gate.filter(passage, Gate.Stage.AFTER_AUTHENTICATION, request, response)
                    : gate.protect(request, response);
        }
        if (onward != null) {
            chain.doFilter(onward, response);
        }
    }
}
