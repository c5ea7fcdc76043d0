package dev.ratelimit.spring.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.ReactiveCallerResolver;
import dev.ratelimit.spring.contract.SecurityContract;
import dev.ratelimit.spring.testing.WebApp;
import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.authentication.HttpStatusServerEntryPoint;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatchers;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class ReactiveSecurityTest extends SecurityContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.reactive().beans(Rules.class);
    }

    @Test
    void aRefusalKeepsItsRouteInTheServersMeters() {
        app.statuses(7, "/api/items/7", AUTH, WRONG);

        await().untilAsserted(() -> assertThat(app.bean(MeterRegistry.class)
                        .find("http.server.requests")
                        .tags("status", "429", "uri", "/api/items/{id}")
                        .timers())
                .hasSize(1));
    }

    static class Rules {
        @Bean
        ReactiveAuthenticationManager users() {
            return login -> Mono.fromCallable(() -> authenticate(login)).subscribeOn(Schedulers.boundedElastic());
        }

        /** A manager that is no bean. */
        @Bean
        @Order(1)
        SecurityWebFilterChain quiet(ServerHttpSecurity http) {
            return http.securityMatcher(ServerWebExchangeMatchers.pathMatchers("/quiet/**"))
                    .csrf(csrf -> csrf.disable())
                    .authenticationManager(login -> Mono.fromCallable(() -> authenticate(login)))
                    .httpBasic(Customizer.withDefaults())
                    .formLogin(form -> form.loginPage("/quiet/login"))
                    .build();
        }

        @Bean
        SecurityWebFilterChain usual(ServerHttpSecurity http) {
            CorsConfiguration cors = new CorsConfiguration();
            cors.addAllowedOrigin("http://app.test");
            cors.addExposedHeader("X-Own");
            return http.csrf(csrf -> csrf.disable())
                    .cors(spec -> spec.configurationSource(
                            exchange -> exchange.getRequest().getPath().value().startsWith("/api") ? cors : null))
                    .httpBasic(spec ->
                            spec.authenticationEntryPoint(new HttpStatusServerEntryPoint(HttpStatus.UNAUTHORIZED)))
                    .formLogin(Customizer.withDefaults())
                    .anonymous(Customizer.withDefaults())
                    .authorizeExchange(exchanges -> exchanges
                            .pathMatchers("/api/public", "/json/**", "/open/**", "/actuator/health/**")
                            .permitAll()
                            .anyExchange()
                            .authenticated())
                    .build();
        }

        @Bean
        ReactiveCallerResolver late() {
            return exchange -> ReactiveSecurityContextHolder.getContext()
                    .map(context -> Caller.of(context.getAuthentication().getName()));
        }

        @Bean
        ReactiveCallerResolver early() {
            return new ReactiveCallerResolver() {
                @Override
                public Mono<Caller> resolve(ServerWebExchange exchange) {
                    return Mono.just(Caller.of("anyone"));
                }

                @Override
                public boolean beforeAuthentication() {
                    return true;
                }
            };
        }
    }
}
