package dev.ratelimit.sample;

import dev.ratelimit.spring.RateLimited;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Service;
import org.springframework.web.client.RestClient;

/**
 * A limited service method. Its outgoing calls are paced by the policy {@code sms-gateway}, which matches their URL.
 */
@Service
class TextSender {
    private final RestClient gateway;
    private final Environment environment;

    TextSender(RestClient.Builder builder, Environment environment) {
        this.gateway = builder.build();
        this.environment = environment;
    }

    /** No phone gets more than three texts an hour, whoever asks. */
    @RateLimited(limit = "3/h", key = "#phone")
    @Nullable
    String send(String phone, String text) {
        return gateway.post()
                .uri(
                        "http://127.0.0.1:{port}/gateway/texts?to={phone}",
                        environment.getRequiredProperty("local.server.port"),
                        phone)
                .body(text)
                .retrieve()
                .body(String.class);
    }
}
