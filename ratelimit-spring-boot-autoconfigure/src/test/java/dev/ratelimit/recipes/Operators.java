package dev.ratelimit.recipes;

import dev.ratelimit.spring.actuate.RateLimitEndpoint;
import org.springframework.boot.security.autoconfigure.actuate.web.servlet.EndpointRequest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;

@Configuration
class Operators {
    @Bean
    @Order(1)
    SecurityFilterChain rateLimitOperators(HttpSecurity http) throws Exception {
        return http.securityMatcher(EndpointRequest.to(RateLimitEndpoint.class))
                .authorizeHttpRequests(rules -> rules.anyRequest().hasRole("operator"))
                .httpBasic(Customizer.withDefaults())
                // Another site's page can send JSON only if your CORS policy lets it.
                .csrf(csrf -> csrf.ignoringRequestMatchers(post -> "application/json".equals(post.getContentType())))
                .build();
    }
}
