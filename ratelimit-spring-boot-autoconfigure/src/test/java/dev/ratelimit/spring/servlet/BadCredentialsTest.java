package dev.ratelimit.spring.servlet;

import static dev.ratelimit.spring.testing.WebApp.basic;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.contract.BadCredentialsContract;
import dev.ratelimit.spring.testing.WebApp;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.www.BasicAuthenticationFilter;
import org.springframework.util.Assert;

class BadCredentialsTest extends BadCredentialsContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.beans(Rules.class);
    }

    @Test
    void aUserStoreThatIsDownIsNobodysFailure() {
        for (int i = 0; i < 5; i++) {
            assertThat(app.get("/data", "Authorization", basic("unreachable", "pw"))
                            .status())
                    .isEqualTo(401);
            assertThat(app.form("/login", "username=unreachable&password=pw").status())
                    .isEqualTo(302);
        }
        awaitUsed("guesses", HERE, 0);
        awaitUsed("failures", HERE, 0);
    }

    static class Nameless {}

    static class Rules {
        @Bean
        static UserDetailsService users() {
            return name -> {
                Assert.state(!name.equals("unreachable"), "The test's user store is down");
                return User.withUsername(name).password("{noop}pw").build();
            };
        }

        @Bean
        static SecurityFilterChain security(HttpSecurity http) {
            Filter signIn = (request, response, chain) -> {
                String kind = ((HttpServletRequest) request).getHeader("X-Principal");
                if (kind != null) {
                    SecurityContextHolder.getContext().setAuthentication(signedIn(kind, new Nameless()));
                }
                chain.doFilter(request, response);
            };
            return http.csrf(csrf -> csrf.disable())
                    .httpBasic(Customizer.withDefaults())
                    .formLogin(form ->
                            form.failureHandler((request, response, e) -> response.sendRedirect("/login?error")))
                    .addFilterAfter(signIn, BasicAuthenticationFilter.class)
                    .authorizeHttpRequests(requests -> requests.requestMatchers("/open/**", "/error")
                            .permitAll()
                            .anyRequest()
                            .authenticated())
                    .build();
        }
    }
}
