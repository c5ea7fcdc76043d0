package dev.ratelimit.spring.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.spring.OutboundLimitException;
import dev.ratelimit.spring.testing.WebApp;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.web.client.RestClient;

class RefreshedCallsTest {
    @Test
    void aClientThatWasBuiltEarlierFollowsAChangedLimitAndChangedUrls() {
        try (Partner partner = new Partner();
                WebApp app = WebApp.with("""
                        spring.http.clients.imperative.factory: jdk
                        ratelimit.policies.partner: { limit: 1/h, algorithm: token-bucket, urls: "%s", max-wait: 0s }
                        """.formatted(partner.url("/v1/**")))
                        .httpClients()
                        .cloud()
                        .start()) {
            RestClient client = app.bean(RestClient.Builder.class).build();
            Consumer<String> call =
                    path -> client.get().uri(partner.url(path)).retrieve().toBodilessEntity();
            call.accept("/v1/a");

            TestPropertyValues.of(
                            "ratelimit.policies.partner.limit=2/h",
                            "ratelimit.policies.partner.urls=" + partner.url("/v2/**"))
                    .applyTo(app.context());
            app.context().publishEvent(new EnvironmentChangeEvent(Set.of("ratelimit.policies.partner.limit")));

            call.accept("/v2/a");
            assertThatThrownBy(() -> call.accept("/v2/a")).isInstanceOf(OutboundLimitException.class);
            call.accept("/v1/a");
            assertThat(partner.arrivals).hasSize(3);
        }
    }
}
