package dev.ratelimit.spring;

import dev.ratelimit.Caller;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * On WebFlux, names the caller for policies with the key {@code bean:<name>}: the place to verify an API key and look
 * up its plan. It is asked at most once for a request, with the request's Reactor context, and must not block. If it
 * fails, the request is charged as an unknown caller's, and the error then goes to the application's {@code
 * @ControllerAdvice}.
 */
@FunctionalInterface
public interface ReactiveCallerResolver {
    /** Empty for an unknown caller, who is then limited by address, on the plan {@code anonymous}. */
    Mono<Caller> resolve(ServerWebExchange exchange);

    /** Whether to ask before Spring Security, so that the policy also sees the requests that Security answers. */
    default boolean beforeAuthentication() {
        return false;
    }
}
