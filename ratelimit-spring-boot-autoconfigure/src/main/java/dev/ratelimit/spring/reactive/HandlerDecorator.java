package dev.ratelimit.spring.reactive;

import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** A bean of this type goes round each admitted request's handler, as an interceptor would on Spring MVC. */
@FunctionalInterface
public interface HandlerDecorator {
    /**
     * The handler is invoked when the {@code invocation} is subscribed to. An empty result means that it has been
     * answered.
     */
    Mono<HandlerResult> around(Object handler, ServerWebExchange exchange, Mono<HandlerResult> invocation);
}
