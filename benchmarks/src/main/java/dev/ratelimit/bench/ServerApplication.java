package dev.ratelimit.bench;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.CallListener;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The application that {@code wrk} calls. Its class path and properties choose the server and the limiter. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import({ServletPeers.class, GatewayFilters.class, Secured.class})
@RestController
class ServerApplication {
    public static void main(String[] arguments) {
        SpringApplication.run(ServerApplication.class, arguments);
    }

    @GetMapping({"/spread/messages", "/tiers/messages", "/flood/messages", "/readme/messages"})
    String messages() {
        return "[]";
    }

    static List<Scenario> scenarios(Environment environment) {
        return List.of(environment.getRequiredProperty("scenarios", Scenario[].class));
    }

    /** What the benchmark asks and tells the server between rounds. */
    @Configuration(proxyBeanMethods = false)
    @RestController
    static class Control {
        final LongAdder peerFallbacks = new LongAdder();
        volatile int peerMode;

        private final LongAdder sent = new LongAdder();
        private final ObjectProvider<RateLimiter> limiter;

        Control(ObjectProvider<RateLimiter> limiter) {
            this.limiter = limiter;
        }

        @Bean
        @ConditionalOnProperty("count-sent")
        CallListener sentCounter() {
            return (decisions, nanos) -> sent.add(decisions);
        }

        @GetMapping("/sent")
        String sentToRedis() {
            return "" + sent.sum();
        }

        @GetMapping("/use")
        String use(@RequestParam("mode") int mode) {
            peerMode = mode;
            return "" + mode;
        }

        @GetMapping("/degraded")
        String degradedDecisions() {
            long ours = limiter.stream()
                    .mapToLong(each -> each.storeStatus().degradedDecisions())
                    .sum();
            return "" + (ours + peerFallbacks.sum());
        }

        @GetMapping("/compiling")
        String compilingMillis() {
            return "" + ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
        }
    }
}
