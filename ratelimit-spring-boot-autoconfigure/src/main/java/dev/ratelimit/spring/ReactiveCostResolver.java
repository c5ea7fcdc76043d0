package dev.ratelimit.spring;

import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * On WebFlux, prices a request, for {@link RateLimited#costResolver}. It is asked once, with the first policy that
 * counts cost, which may be before authentication, and must not block. If it fails, the request costs 1, and the error
 * then goes to the application's {@code @ControllerAdvice}.
 */
@FunctionalInterface
public interface ReactiveCostResolver {
    /** The tokens to take. Zero is free. Empty or negative counts as 1, so that no input earns tokens. */
    Mono<Long> resolve(ServerWebExchange exchange);
}
