package dev.ratelimit.bench;

import java.util.List;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.preauth.RequestHeaderAuthenticationFilter;
import org.springframework.security.web.context.RequestAttributeSecurityContextRepository;

/**
 * Spring Security, with each API key signed in as a user of that name. Checking a password would hide the limiter's
 * cost.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(HttpSecurity.class)
class Secured {
    @Bean
    SecurityFilterChain chain(HttpSecurity http) {
        RequestHeaderAuthenticationFilter byKey = new RequestHeaderAuthenticationFilter();
        byKey.setPrincipalRequestHeader(Tier.KEY_HEADER);
        byKey.setExceptionIfHeaderMissing(false);
        byKey.setSecurityContextRepository(new RequestAttributeSecurityContextRepository());
        byKey.setAuthenticationManager(
                key -> UsernamePasswordAuthenticationToken.authenticated(key.getName(), null, List.of()));
        return http.addFilter(byKey)
                .authorizeHttpRequests(requests -> requests.requestMatchers(Scenario.README.path())
                        .authenticated()
                        .anyRequest()
                        .permitAll())
                .sessionManagement(sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
                .build();
    }
}
