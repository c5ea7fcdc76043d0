package dev.ratelimit.spring;

import dev.ratelimit.Decision;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** On WebFlux, a bean of this type writes the body of every refusal, in place of {@code ratelimit.body}. */
@FunctionalInterface
public interface ReactiveRejectionWriter {
    /**
     * Sets the content type and writes the body. The status (429, or 503 in an outage) and the headers are set already.
     */
    Mono<Void> write(ServerWebExchange exchange, Decision decision);
}
