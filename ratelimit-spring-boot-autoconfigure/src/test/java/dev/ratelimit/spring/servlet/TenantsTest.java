package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.contract.TenantsContract;
import dev.ratelimit.spring.testing.Tokens;
import dev.ratelimit.spring.testing.WebApp;
import org.springframework.context.annotation.Bean;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.jwt.NimbusJwtDecoder;

class TenantsTest extends TenantsContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.beans(Decoder.class);
    }

    static class Decoder {
        @Bean
        JwtDecoder decoder() {
            return NimbusJwtDecoder.withSecretKey(Tokens.KEY).build();
        }
    }
}
