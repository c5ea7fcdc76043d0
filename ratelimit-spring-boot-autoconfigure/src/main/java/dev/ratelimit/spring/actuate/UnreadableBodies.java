package dev.ratelimit.spring.actuate;

import dev.ratelimit.spring.reactive.HandlerDecorator;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebInputException;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import reactor.core.publisher.Mono;

/**
 * Answers a POST to the endpoint whose body Actuator cannot read. Spring's own answer gives no cause, and it logs the
 * parser's message, which quotes an API key that has lost its quotation marks in a shell.
 */
final class UnreadableBodies {
    /** Actuator's handlers are private, and tell their operation only in {@code toString}. */
    private static final String OPERATION = "'" + RateLimitEndpoint.ID + "-" + Fields.SELECTOR + "'";

    private static final String ANSWER = """
            {"error":{"code":"invalid_request","message":"The body must be one JSON object whose values are strings. \
            Give several limits in one string, with commas between them, as in '10/min, 500/month'"}}""";

    private UnreadableBodies() {}

    private static boolean isTheEndpoints(@Nullable Object handler) {
        return String.valueOf(handler).contains(OPERATION);
    }

    static final class OnWebFlux implements HandlerDecorator {
        @Override
        public Mono<HandlerResult> around(Object handler, ServerWebExchange exchange, Mono<HandlerResult> invocation) {
            return invocation.onErrorResume(
                    failure -> failure instanceof ServerWebInputException && isTheEndpoints(handler), failure -> {
                        ServerHttpResponse response = exchange.getResponse();
                        response.setStatusCode(HttpStatus.BAD_REQUEST);
                        response.getHeaders().setContentType(MediaType.APPLICATION_JSON);
                        return response.writeWith(Mono.just(
                                        response.bufferFactory().wrap(ANSWER.getBytes(StandardCharsets.UTF_8))))
                                .then(Mono.empty());
                    });
        }
    }

    static final class OnMvc implements HandlerExceptionResolver, Ordered {
        @Override
        public @Nullable ModelAndView resolveException(
                HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
            if (!(failure instanceof HttpMessageNotReadableException) || !isTheEndpoints(handler)) {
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
}
