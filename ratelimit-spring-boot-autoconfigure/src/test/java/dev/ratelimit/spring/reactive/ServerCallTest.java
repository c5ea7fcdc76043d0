package dev.ratelimit.spring.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.mock.http.server.reactive.MockServerHttpRequest;
import org.springframework.mock.http.server.reactive.MockServerHttpResponse;
import reactor.core.publisher.Mono;

class ServerCallTest {
    @Test
    void aRequestEndsOnceAndBeforeTheServerMayRecycleItsResponse() {
        List<String> events = new ArrayList<>();
        HttpHandler handler = (request, response) -> Mono.deferContextual(context -> {
            context.get(ServerCall.class).onEnd(() -> events.add("ended"));
            return Mono.empty();
        });

        ServerCall.around(handler, "Forwarded")
                .handle(MockServerHttpRequest.get("/").build(), new MockServerHttpResponse())
                .doOnTerminate(() -> events.add("recycled"))
                .block();

        assertThat(events).containsExactly("ended", "recycled");
    }
}
