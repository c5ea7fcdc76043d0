package dev.ratelimit.spring.servlet;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/** Turns {@code Decision.orThrow()} into the standard answer, before a catch-all exception handler makes it a 500. */
final class RefusalResolver implements HandlerExceptionResolver, Ordered {
    private final Gate gate;

    RefusalResolver(Gate gate) {
        this.gate = gate;
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception exception) {
        try {
            return gate.answerThrown(exception, request, response) ? new ModelAndView() : null;
        } catch (IOException clientGone) {
            return new ModelAndView();
        }
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
