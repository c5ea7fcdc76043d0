package dev.ratelimit.bench;

import io.lettuce.core.TimeoutOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.factory.RequestRateLimiterGatewayFilterFactory;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.cloud.gateway.support.ConfigurationService;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.convert.ConversionService;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.validation.Validator;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/**
 * Spring Cloud Gateway's own {@code RequestRateLimiter} filters, one for each tier. They stand in front of the same
 * handler as ours, so Gateway is spared its routing and proxying.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty("gateway-filter")
class GatewayFilters {
    @Bean
    LettuceClientOptionsBuilderCustomizer withoutCommandTimers() {
        return options -> options.timeoutOptions(TimeoutOptions.create());
    }

    @Bean
    WebFilter requestRateLimiters(
            ApplicationContext context, ReactiveStringRedisTemplate redis, ServerApplication.Control control) {
        RedisRateLimiter limiter = limiter(context, redis, control);
        Map<String, List<GatewayFilter>> byPath = new HashMap<>();
        for (Scenario scenario : ServerApplication.scenarios(context.getEnvironment())) {
            byPath.put(
                    scenario.path(),
                    scenario.tiers.stream()
                            .map(tier -> filter(limiter, scenario.name() + tier.name(), tier))
                            .toList());
        }
        return (exchange, handler) ->
                through(byPath.getOrDefault(exchange.getRequest().getPath().value(), List.of()), 0, exchange, handler);
    }

    private static Mono<Void> through(
            List<GatewayFilter> filters, int next, ServerWebExchange exchange, WebFilterChain handler) {
        return next == filters.size()
                ? handler.filter(exchange)
                : filters.get(next).filter(exchange, admitted -> through(filters, next + 1, admitted, handler));
    }

    private static GatewayFilter filter(RedisRateLimiter limiter, String route, Tier tier) {
        limiter.getConfig()
                .put(
                        route,
                        new RedisRateLimiter.Config()
                                .setReplenishRate(GatewayPeer.perSecond(tier.limit()))
                                .setBurstCapacity(tier.limit().capacity()));
        KeyResolver caller = exchange ->
                Mono.justOrEmpty(tier.callerFrom(exchange.getRequest().getHeaders()::getFirst));
        RequestRateLimiterGatewayFilterFactory.Config config = new RequestRateLimiterGatewayFilterFactory.Config();
        config.setRouteId(route);
        return new RequestRateLimiterGatewayFilterFactory(limiter, caller).apply(config);
    }

    @SuppressWarnings("unchecked") // The script returns a list of numbers.
    private static RedisRateLimiter limiter(
            ApplicationContext context, ReactiveStringRedisTemplate redis, ServerApplication.Control control) {
        RedisScript<?> script = RedisScript.of(GatewayPeer.script(), List.class);
        ConfigurationService configuration = new ConfigurationService(
                context, context.getBeanProvider(ConversionService.class), context.getBeanProvider(Validator.class));
        return new RedisRateLimiter(redis, (RedisScript<List<Long>>) script, configuration) {
            /** When Redis fails, Gateway admits the request and says that -1 tokens are left. */
            @Override
            public Map<String, String> getHeaders(Config config, Long tokensLeft) {
                if (tokensLeft < 0) {
                    control.peerFallbacks.increment();
                }
                return super.getHeaders(config, tokensLeft);
            }
        };
    }
}
