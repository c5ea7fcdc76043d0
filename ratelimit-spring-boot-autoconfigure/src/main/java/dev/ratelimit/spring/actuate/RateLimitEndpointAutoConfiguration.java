package dev.ratelimit.spring.actuate;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.reactive.HandlerDecorator;
import java.time.Clock;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.web.servlet.HandlerExceptionResolver;

/** Serves {@code /actuator/ratelimit}. Until the application exposes it, nothing is counted for it. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
public final class RateLimitEndpointAutoConfiguration {
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnBean(RateLimiter.class)
    @ConditionalOnAvailableEndpoint(RateLimitEndpoint.class)
    @ImportRuntimeHints(Hints.class)
    @Import(PeakUsageConfiguration.class)
    static class Exposed {
        @Bean
        Traffic rateLimitTraffic(ObjectProvider<Clock> clock) {
            return new Traffic(clock.getIfUnique(Clock::systemUTC));
        }

        @Bean
        RefusalRecorder rateLimitRefusalRecorder(Traffic traffic) {
            return new RefusalRecorder(traffic.clock(), traffic.instance());
        }

        @Bean
        FleetTraffic rateLimitFleetTraffic(Traffic traffic) {
            return new FleetTraffic(traffic, traffic.clock());
        }

        @Bean
        FleetPages rateLimitFleetPages(
                RateLimiter limiter, Traffic traffic, FleetTraffic fleet, RefusalRecorder refusals) {
            return new FleetPages(
                    limiter.sharedPages().orElseGet(() -> new MemoryPageStore(traffic.clock())),
                    List.of(refusals::drain, fleet::drain));
        }

        @Bean
        OperationInvokerAdvisor rateLimitFieldsBinder() {
            return Fields.binder();
        }

        @Configuration(proxyBeanMethods = false)
        @ConditionalOnClass(HandlerExceptionResolver.class)
        static class OnMvc {
            @Bean
            HandlerExceptionResolver rateLimitUnreadableBodies() {
                return new UnreadableBodies.OnMvc();
            }
        }

        @Configuration(proxyBeanMethods = false)
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
        static class OnWebFlux {
            @Bean
            HandlerDecorator rateLimitUnreadableReactiveBodies() {
                return new UnreadableBodies.OnWebFlux();
            }
        }

        @Bean
        RateLimitEndpoint rateLimitEndpoint(
                RateLimiter limiter,
                Traffic traffic,
                PeakUsage peaks,
                FleetTraffic fleet,
                FleetPages pages,
                ApplicationContext context) {
            RouteInspector inspector =
                    context.getBeanProvider(RouteInspector.class).getIfAvailable();
            PolicyKeys keys = new PolicyKeys(inspector);
            RefusalHistory history = new RefusalHistory(pages, traffic.clock());
            Callers callers = new Callers(limiter, traffic.mostRefused(), history, keys);
            EndpointAccess access = EndpointAccess.read(context.getEnvironment());
            return new RateLimitEndpoint(
                    new Reports(limiter, traffic, peaks, () -> fleet.read(pages), callers, keys, access.callers()),
                    new Lookups(limiter, callers, inspector),
                    new RefusalSearch(limiter, callers, history, access.callers()),
                    new Changes(limiter, callers, keys),
                    access);
        }
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.resources().registerResource(RateLimitEndpoint.DASHBOARD);
        }
    }
}
