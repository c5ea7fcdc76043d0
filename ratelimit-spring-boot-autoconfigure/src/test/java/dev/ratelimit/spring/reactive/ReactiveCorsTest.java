package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.contract.CorsContract;
import dev.ratelimit.spring.testing.WebApp;
import org.springframework.context.annotation.Bean;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.reactive.config.CorsRegistry;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

class ReactiveCorsTest extends CorsContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.reactive().beans(Origins.class);
    }

    static class Origins implements WebFluxConfigurer {
        @Override
        public void addCorsMappings(CorsRegistry registry) {
            registry.addMapping("/api/mvc").allowedOriginPatterns(ALLOWED).exposedHeaders("X-Own");
        }

        @Bean
        static CorsWebFilter cors() {
            CorsConfiguration cors = new CorsConfiguration().applyPermitDefaultValues();
            cors.setAllowedOrigins(null);
            cors.addAllowedOriginPattern(ALLOWED);
            return new CorsWebFilter(exchange -> cors) {
                @Override
                public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
                    // Spring's would refuse the preflights of the paths that it has no configuration for.
                    return exchange.getRequest().getPath().value().equals("/api/filtered")
                            ? super.filter(exchange, chain)
                            : chain.filter(exchange);
                }
            };
        }
    }
}
