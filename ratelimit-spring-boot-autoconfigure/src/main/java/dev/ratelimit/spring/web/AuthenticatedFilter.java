package dev.ratelimit.spring.web;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** The gate's second stage, after every other filter, where the user is known and an upload is not yet parsed. */
final class AuthenticatedFilter implements Filter {
    private final Gate gate;

    AuthenticatedFilter(Gate gate) {
        this.gate = gate;
    }

    @Override
    public void doFilter(ServletRequest servletRequest, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        HttpServletRequest request = (HttpServletRequest) servletRequest;
        Passage passage = Passage.of(request);
        if (passage != null && request.getDispatcherType() == DispatcherType.REQUEST) {
            if (!passage.isAt(request)) {
                gate.follow(passage, null, request, (HttpServletResponse) response);
            }
            passage.passedAuthentication();
            request = gate.filter(passage, Gate.Stage.AFTER_AUTHENTICATION, request, (HttpServletResponse) response);
        }
        if (request != null) {
            chain.doFilter(request, response);
        }
    }
}
