package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.ReactiveRejectionWriter;
import dev.ratelimit.spring.http.HttpAdmission;
import dev.ratelimit.spring.http.RefusalObservations;
import dev.ratelimit.spring.http.Rejection;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.observation.ServerRequestObservationContext;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;

/** Answers refused requests, and those whose resolver has failed. */
final class ReactiveRefusals {
    private final RefusalCors cors;
    private final @Nullable ReactiveRejectionWriter writer;
    private final List<DispatchExceptionHandler> exceptionHandlers;
    private final List<HandlerResultHandler> resultHandlers;

    ReactiveRefusals(ApplicationContext context) {
        cors = new RefusalCors(context);
        writer = context.getBeanProvider(ReactiveRejectionWriter.class).getIfAvailable();
        exceptionHandlers = context.getBeanProvider(DispatchExceptionHandler.class)
                .orderedStream()
                .toList();
        resultHandlers = context.getBeanProvider(HandlerResultHandler.class)
                .orderedStream()
                .toList();
    }

    Mono<Void> write(HttpAdmission admission, ServerWebExchange exchange) {
        ServerHttpResponse response = exchange.getResponse();
        exchange.getAttributes().put(RateLimitContext.DECISION_ATTRIBUTE, admission.decision());
        ServerRequestObservationContext.findCurrent(exchange.getAttributes())
                .ifPresent(observation -> RefusalObservations.describe(
                        admission, observation, observation.getPathPattern(), observation::setPathPattern));
        response.getHeaders().clearContentHeaders();
        Rejection rejection = admission.reject(new ReactiveHeaders(response.getHeaders()));
        return cors.apply(exchange).then(Mono.defer(() -> {
            response.setRawStatusCode(rejection.status());
            if (writer != null) {
                return writer.write(exchange, admission.decision());
            }
            byte[] body = rejection.body().getBytes(StandardCharsets.UTF_8);
            response.getHeaders().set(HttpHeaders.CONTENT_TYPE, rejection.contentType());
            response.getHeaders().setContentLength(body.length);
            return response.writeWith(
                    Mono.fromSupplier(() -> response.bufferFactory().wrap(body)));
        }));
    }

    /** A resolver runs in a filter, whose errors would not reach the application's {@code @ControllerAdvice}. */
    Mono<Void> answerAsAHandlers(Throwable thrown, ServerWebExchange exchange) {
        Mono<HandlerResult> answer = Mono.error(Exceptions.unwrap(thrown));
        for (DispatchExceptionHandler handler : exceptionHandlers) {
            answer = answer.onErrorResume(e -> handler.handleError(exchange, e));
        }
        return answer.flatMap(result -> resultHandlers.stream()
                .filter(handler -> handler.supports(result))
                .findFirst()
                .map(handler -> handler.handleResult(exchange, result))
                .orElseGet(() -> Mono.error(thrown)));
    }
}
