package dev.ratelimit.spring.servlet;

import static dev.ratelimit.spring.testing.WebApp.basic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.CallerResolver;
import dev.ratelimit.spring.contract.SecurityContract;
import dev.ratelimit.spring.testing.WebApp;
import io.micrometer.common.KeyValue;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationFilter;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.observation.ServerRequestObservationContext;
import org.springframework.security.authentication.AuthenticationProvider;
import org.springframework.security.authentication.ProviderManager;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.HttpStatusEntryPoint;
import org.springframework.web.cors.CorsConfiguration;

class SecurityTest extends SecurityContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.beans(Rules.class);
    }

    @Test
    void aRefusalKeepsItsRouteInTheServersMeters() {
        app.statuses(7, "/api/items/7", AUTH, WRONG);

        await().untilAsserted(() -> assertThat(app.bean(MeterRegistry.class)
                        .find("http.server.requests")
                        .tags("status", "429", "uri", "/api/items/{id}")
                        .timers())
                .hasSize(1));
        await().untilAsserted(() -> assertThat(Rules.REFUSED_BY).contains("/api/items/{id} per-ip"));
    }

    static class Rules {
        static final Set<String> REFUSED_BY = ConcurrentHashMap.newKeySet();

        @Bean
        AuthenticationProvider users() {
            return new AuthenticationProvider() {
                @Override
                public Authentication authenticate(Authentication login) {
                    return SecurityContract.authenticate(login);
                }

                @Override
                public boolean supports(Class<?> type) {
                    return true;
                }
            };
        }

        @Bean
        @Order(1)
        SecurityFilterChain withoutEvents(HttpSecurity http, AuthenticationProvider users) {
            return http.securityMatcher("/quiet/**")
                    .csrf(csrf -> csrf.disable())
                    .authenticationManager(new ProviderManager(users))
                    .httpBasic(Customizer.withDefaults())
                    .formLogin(form -> form.loginProcessingUrl("/quiet/login"))
                    .build();
        }

        @Bean
        SecurityFilterChain usual(HttpSecurity http) {
            CorsConfiguration cors = new CorsConfiguration();
            cors.addAllowedOrigin("http://app.test");
            cors.addExposedHeader("X-Own");
            return http.csrf(csrf -> csrf.disable())
                    .cors(configurer -> configurer.configurationSource(
                            request -> request.getRequestURI().startsWith("/api") ? cors : null))
                    .httpBasic(
                            basic -> basic.authenticationEntryPoint(new HttpStatusEntryPoint(HttpStatus.UNAUTHORIZED)))
                    // Leaves nothing in the session, so that only the event tells of the failure.
                    .formLogin(form ->
                            form.failureHandler((request, response, e) -> response.sendRedirect("/login?error")))
                    .authorizeHttpRequests(requests -> requests.dispatcherTypeMatchers(DispatcherType.ASYNC)
                            .permitAll()
                            .requestMatchers("/api/public", "/json/**", "/open/**", "/actuator/health/**")
                            .permitAll()
                            .anyRequest()
                            .authenticated())
                    .build();
        }

        @Bean
        CallerResolver late() {
            return request -> request.getRemoteUser() == null ? null : Caller.of(request.getRemoteUser());
        }

        @Bean
        CallerResolver early() {
            return new CallerResolver() {
                @Override
                public Caller resolve(HttpServletRequest request) {
                    return Caller.of("anyone");
                }

                @Override
                public boolean beforeAuthentication() {
                    return true;
                }
            };
        }

        @Bean
        ObservationFilter refusals() {
            return context -> {
                KeyValue policy = context.getHighCardinalityKeyValue("ratelimit.policy");
                if (policy != null && context instanceof ServerRequestObservationContext request) {
                    REFUSED_BY.add(request.getPathPattern() + " " + policy.getValue());
                }
                return context;
            };
        }
    }
}
