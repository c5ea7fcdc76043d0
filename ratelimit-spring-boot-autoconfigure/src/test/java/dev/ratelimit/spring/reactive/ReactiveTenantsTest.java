package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.contract.TenantsContract;
import dev.ratelimit.spring.testing.Tokens;
import dev.ratelimit.spring.testing.WebApp;
import org.springframework.context.annotation.Bean;
import org.springframework.security.oauth2.jwt.NimbusReactiveJwtDecoder;
import org.springframework.security.oauth2.jwt.ReactiveJwtDecoder;

class ReactiveTenantsTest extends TenantsContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.reactive().beans(Decoder.class);
    }

    static class Decoder {
        @Bean
        ReactiveJwtDecoder decoder() {
            return NimbusReactiveJwtDecoder.withSecretKey(Tokens.KEY).build();
        }
    }
}
