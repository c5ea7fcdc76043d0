package dev.ratelimit.bench;

import io.lettuce.core.RedisURI;
import java.util.Arrays;
import java.util.List;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.ServletContextInitializer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Puts a peer in front of Tomcat's routes. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
class ServletPeers {
    @Bean
    @ConditionalOnProperty("peers")
    ServletContextInitializer peerFilters(Environment environment, ServerApplication.Control control) {
        RedisURI redis = RedisURI.create(environment.getRequiredProperty("spring.data.redis.url"));
        return context -> {
            for (Scenario scenario : ServerApplication.scenarios(environment)) {
                List<Contender> modes = Arrays.stream(environment.getRequiredProperty("peers", PeerMode[].class))
                        .map(mode -> mode.open(redis, scenario.tiers))
                        .toList();
                PeerFilter filter =
                        new PeerFilter(callers -> modes.get(control.peerMode).decide(callers), scenario);
                context.addFilter(scenario.name(), filter).addMappingForUrlPatterns(null, false, scenario.path());
            }
        };
    }

    /** What no limiter can beat in a flood: the same 429, without a decision. */
    @Bean
    @ConditionalOnProperty("refuse-flood")
    ServletContextInitializer refusingFilter() {
        Contender.Verdict refusal = new Contender.Verdict(false, 0, 1);
        return context -> context.addFilter("refusing", new PeerFilter(callers -> refusal, Scenario.FLOOD))
                .addMappingForUrlPatterns(null, false, Scenario.FLOOD.path());
    }
}
