package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.http.HttpAdmission;
import dev.ratelimit.spring.http.HttpLimiter;
import dev.ratelimit.spring.http.InboundRequest;
import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.spring.policy.CurrentRequest;
import java.util.Objects;
import java.util.function.Supplier;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.server.adapter.WebHttpHandlerBuilder;
import reactor.core.publisher.Mono;

/** The first stage, just before Spring Security. It opens each request's {@link LimitedExchange}. */
final class EntryFilter implements WebFilter, Ordered, SmartInitializingSingleton {
    private static final int SECURITY_FILTER_ORDER = -100;

    private final HttpLimiter limiter;
    private final FluxStack stack;
    private final JavaApiCharges charges;
    private final int maxFormBytes;
    private final ApplicationContext context;

    // Filters may be made before the handler mappings and most other beans.
    private final Supplier<ReactiveRefusals> refusals;
    private final Supplier<ServerCodecConfigurer> codecs;

    EntryFilter(
            HttpLimiter limiter,
            FluxStack stack,
            JavaApiCharges charges,
            WebSettings settings,
            ApplicationContext context) {
        this.limiter = limiter;
        this.stack = stack;
        this.charges = charges;
        this.maxFormBytes = settings.maxFormBytes();
        this.context = context;
        refusals = SingletonSupplier.of(() -> new ReactiveRefusals(context));
        codecs = SingletonSupplier.of(() ->
                context.getBean(WebHttpHandlerBuilder.SERVER_CODEC_CONFIGURER_BEAN_NAME, ServerCodecConfigurer.class));
    }

    /** Looking beans up takes locks, which an event loop must not wait for. */
    @Override
    public void afterSingletonsInstantiated() {
        Objects.requireNonNull(refusals.get());
        Objects.requireNonNull(codecs.get());
        ReactiveSecurity.watchLogins(context);
    }

    @Override
    public int getOrder() {
        return SECURITY_FILTER_ORDER - 1;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ApplicationContext server = exchange.getApplicationContext();
        if (server != null && server != context) {
            // Actuator's own port inherits the application's filters, but has other handlers.
            return chain.filter(exchange);
        }
        return Mono.deferContextual(subscribers -> {
            ServerWebExchange onward =
                    mayReadBody(exchange) ? new GuardedExchange(exchange, codecs.get(), maxFormBytes) : exchange;
            LimitedExchange limited = new LimitedExchange(
                    onward, subscribers.get(ServerCall.class), limiter, stack, refusals.get(), charges.watch());
            limited.begin();
            return limited.filter(HttpAdmission.Stage.BEFORE_AUTHENTICATION, onward, chain)
                    .contextWrite(inner -> inner.put(CurrentRequest.Reactive.class, limited));
        });
    }

    private boolean mayReadBody(ServerWebExchange exchange) {
        return stack.hasResolvers()
                || InboundRequest.isFormOrUpload(
                        exchange.getRequest().getHeaders().getFirst(HttpHeaders.CONTENT_TYPE));
    }
}
