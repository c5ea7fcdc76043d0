package dev.ratelimit.spring.reactive;

import static dev.ratelimit.spring.testing.WebApp.basic;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.contract.BadCredentialsContract;
import dev.ratelimit.spring.testing.WebApp;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.AuthenticationServiceException;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.web.server.SecurityWebFiltersOrder;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

class ReactiveBadCredentialsTest extends BadCredentialsContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.reactive().beans(Rules.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"unreachable", "reported-unreachable"})
    void aUserStoreThatIsDownIsNobodysFailure(String user) {
        for (int i = 0; i < 5; i++) {
            assertThat(app.get("/data", "Authorization", basic(user, "pw")).status())
                    .isEqualTo(500);
            assertThat(app.form("/login", "password=pw&username=" + user).status())
                    .isIn(302, 500);
        }

        awaitUsed("guesses", HERE, 0);
        awaitUsed("failures", HERE, 0);
    }

    static class Nameless {}

    static class Rules {
        @Bean
        ReactiveUserDetailsService users() {
            return name -> switch (name) {
                case "unreachable" -> Mono.error(new IllegalStateException("The test's user store is down"));
                case "reported-unreachable" ->
                    Mono.error(new AuthenticationServiceException("The test's user store is down"));
                default ->
                    Mono.just(User.withUsername(name).password("{noop}pw").build());
            };
        }

        @Bean
        SecurityWebFilterChain security(ServerHttpSecurity http) {
            WebFilter signIn = (exchange, chain) -> {
                String kind = exchange.getRequest().getHeaders().getFirst("X-Principal");
                return kind == null
                        ? chain.filter(exchange)
                        : chain.filter(exchange)
                                .contextWrite(ReactiveSecurityContextHolder.withAuthentication(
                                        signedIn(kind, new Nameless())));
            };
            return http.csrf(csrf -> csrf.disable())
                    .httpBasic(Customizer.withDefaults())
                    .formLogin(Customizer.withDefaults())
                    .addFilterAt(signIn, SecurityWebFiltersOrder.AUTHENTICATION)
                    .authorizeExchange(exchanges -> exchanges
                            .pathMatchers("/open/**")
                            .permitAll()
                            .anyExchange()
                            .authenticated())
                    .build();
        }
    }
}
