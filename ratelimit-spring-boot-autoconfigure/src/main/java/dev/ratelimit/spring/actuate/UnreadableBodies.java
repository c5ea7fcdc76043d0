package dev.ratelimit.spring.actuate;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/**
 * Answers a POST to the endpoint whose body Actuator cannot read. Spring's own answer gives no cause, and it logs the
 * parser's message, which quotes an API key that has lost its quotation marks in a shell.
 */
final class UnreadableBodies implements HandlerExceptionResolver, Ordered {
    /** Actuator's handlers are private, and tell their operation only in {@code toString}. */
    private static final String OPERATION = "'" + RateLimitEndpoint.ID + "-" + Fields.SELECTOR + "'";

    private static final String ANSWER = """
            {"error":{"code":"invalid_request","message":"The body must be one JSON object whose values are strings. \
            Give several limits in one string, with commas between them, as in '10/min, 500/month'"}}""";

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        if (!(failure instanceof HttpMessageNotReadableException)
                || !String.valueOf(handler).contains(OPERATION)) {
            return null;
        }
        response.setStatus(HttpServletResponse.SC_BAD_REQUEST);
        response.setContentType(MediaType.APPLICATION_JSON_VALUE);
        return new ModelAndView(
                (model, sameRequest, answer) -> answer.getWriter().write(ANSWER));
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
