package dev.ratelimit.spring.reactive;

import dev.ratelimit.Decision;
import dev.ratelimit.spring.ReactiveRejectionWriter;
import dev.ratelimit.spring.contract.ResponsesContract;
import dev.ratelimit.spring.testing.WebApp;
import java.nio.charset.StandardCharsets;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

class ReactiveResponsesTest extends ResponsesContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.reactive().beans(Resets.class);
    }

    @Override
    protected Class<?> ownBody() {
        return OwnBody.class;
    }

    @RestController
    static class Resets {
        @GetMapping("/reset/handler")
        String handler(ServerHttpResponse response) {
            response.getHeaders().set("X-Dropped", "yes");
            response.getHeaders().clear();
            return "afresh";
        }
    }

    static class OwnBody implements ReactiveRejectionWriter {
        @Override
        public Mono<Void> write(ServerWebExchange exchange, Decision decision) {
            ServerHttpResponse response = exchange.getResponse();
            String body = decision.budget().policy().name() + " says wait "
                    + response.getHeaders().getFirst("Retry-After");
            return response.writeWith(Mono.just(response.bufferFactory().wrap(body.getBytes(StandardCharsets.UTF_8))));
        }
    }
}
