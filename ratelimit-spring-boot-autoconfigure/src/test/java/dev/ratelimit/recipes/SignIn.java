package dev.ratelimit.recipes;

import dev.ratelimit.spring.testing.WebApp;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;

/** HTTP Basic for the recipes that limit by user. Any name signs in, and has the role of that name. */
@Configuration(proxyBeanMethods = false)
class SignIn {
    private static final String PASSWORD = "secret";

    static String[] as(String user) {
        return new String[] {"Authorization", WebApp.basic(user, PASSWORD), "Content-Type", "application/json"};
    }

    @Bean
    UserDetailsService users() {
        return name -> User.withUsername(name)
                .password("{noop}" + PASSWORD)
                .roles(name)
                .build();
    }

    @Bean
    SecurityFilterChain security(HttpSecurity http) throws Exception {
        return http.csrf(csrf -> csrf.disable())
                .httpBasic(Customizer.withDefaults())
                .authorizeHttpRequests(rules -> rules.requestMatchers("/actuator/**")
                        .hasRole("operator")
                        .anyRequest()
                        .permitAll())
                .build();
    }
}
