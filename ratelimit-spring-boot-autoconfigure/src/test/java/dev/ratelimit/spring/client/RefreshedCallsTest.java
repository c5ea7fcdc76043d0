package dev.ratelimit.spring.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.spring.OutboundLimitException;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.WebApp;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.web.client.RestClient;
import reactor.core.publisher.Mono;

class RefreshedCallsTest {
    @Test
    void aClientOrAPublisherThatWasMadeEarlierFollowsARefresh() {
        try (Partner partner = new Partner();
                WebApp app = WebApp.with("""
                        spring.http.clients.imperative.factory: jdk
                        ratelimit.policies.partner: { limit: 1/h, algorithm: token-bucket, urls: "%s", max-wait: 0s }
                        ratelimit.policies.polls: { limit: 1/h, key: global }
                        """.formatted(partner.url("/v1/**")), Poller.class)
                        .httpClients()
                        .cloud()
                        .start()) {
            RestClient client = app.bean(RestClient.Builder.class).build();
            Consumer<String> call =
                    path -> client.get().uri(partner.url(path)).retrieve().toBodilessEntity();
            call.accept("/v1/a");
            // A scheduler calls a reactive method once, and subscribes for each run.
            Mono<String> poll = app.bean(Poller.class).poll();
            poll.block();

            TestPropertyValues.of(
                            "ratelimit.policies.partner.limit=2/h",
                            "ratelimit.policies.polls.limit=2/h",
                            "ratelimit.policies.partner.urls=" + partner.url("/v2/**"))
                    .applyTo(app.context());
            app.context().publishEvent(new EnvironmentChangeEvent(Set.of("ratelimit.policies.partner.limit")));

            call.accept("/v2/a");
            assertThatThrownBy(() -> call.accept("/v2/a")).isInstanceOf(OutboundLimitException.class);
            call.accept("/v1/a");
            assertThat(partner.arrivals).hasSize(3);
            assertThat(poll.block()).isEqualTo("news");
            assertThatThrownBy(poll::block).isInstanceOf(RateLimitExceededException.class);
        }
    }

    static class Poller {
        @RateLimited("polls")
        Mono<String> poll() {
            return Mono.just("news");
        }
    }
}
