package dev.ratelimit.bench;

import dev.ratelimit.RateLimiter;
import io.lettuce.core.RedisURI;
import java.lang.management.ManagementFactory;
import java.util.Objects;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.web.servlet.ServletContextInitializer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The application that {@code wrk} calls. Its class path and properties choose the limiter. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
@RestController
class ServerApplication {
    private final Environment environment;

    ServerApplication(Environment environment) {
        this.environment = environment;
    }

    public static void main(String[] arguments) {
        SpringApplication.run(ServerApplication.class, arguments);
    }

    @GetMapping({"/spread/messages", "/tiers/messages", "/flood/messages"})
    String messages() {
        return "[]";
    }

    @Bean
    @ConditionalOnProperty("peer")
    ServletContextInitializer peerFilters() {
        RedisURI redis = RedisURI.create(environment.getRequiredProperty("spring.data.redis.url"));
        var open = Objects.requireNonNull(Contender.peers().get(environment.getRequiredProperty("peer")));
        return context -> HttpSections.SCENARIOS.forEach(scenario -> context.addFilter(
                        scenario.name(), new PeerFilter(open.apply(redis, scenario.tiers)::decide, scenario.tiers))
                .addMappingForUrlPatterns(null, false, scenario.path()));
    }

    /** What no limiter can beat in a flood: the same 429, without a decision. */
    @Bean
    @ConditionalOnProperty("refuse-flood")
    ServletContextInitializer refusingFilter() {
        Contender.Verdict refusal = new Contender.Verdict(false, 0, 1);
        return context -> context.addFilter("refusing", new PeerFilter(callers -> refusal, Scenario.FLOOD.tiers))
                .addMappingForUrlPatterns(null, false, Scenario.FLOOD.path());
    }

    @Configuration(proxyBeanMethods = false)
    @RestController
    static class Status {
        private final ObjectProvider<RateLimiter> limiter;

        Status(ObjectProvider<RateLimiter> limiter) {
            this.limiter = limiter;
        }

        @GetMapping("/degraded")
        String degradedDecisions() {
            return ""
                    + limiter.stream()
                            .mapToLong(ours -> ours.storeStatus().degradedDecisions())
                            .sum();
        }

        @GetMapping("/compiling")
        String compilingMillis() {
            return "" + ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HttpSecurity.class)
    static class Secured {
        @Bean
        SecurityFilterChain chain(HttpSecurity http) {
            return http.authorizeHttpRequests(requests -> requests.anyRequest().permitAll())
                    .sessionManagement(sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
                    .build();
        }
    }
}
