package dev.ratelimit.spring.reactive;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.MethodParameter;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.InvocableHandlerMethod;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Charges one request for its handler's arguments. It stands in for the handler's argument resolvers, and gives WebFlux
 * their values only once the request is admitted. Advice on the handler could not wait for Redis without blocking.
 */
final class ArgumentStage implements HandlerMethodArgumentResolver {
    private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

    private final MethodParameter[] parameters;
    private final List<HandlerMethodArgumentResolver> resolvers;
    private @Nullable Mono<@Nullable Object[]> admitted;

    private ArgumentStage(InvocableHandlerMethod handler) {
        parameters = handler.getMethodParameters();
        resolvers = List.copyOf(handler.getResolvers());
    }

    /** WebFlux makes such a handler for each request. Its resolvers can only be added to, so this one goes first. */
    static void install(InvocableHandlerMethod handler) {
        ArgumentStage stage = new ArgumentStage(handler);
        @SuppressWarnings("unchecked")
        List<HandlerMethodArgumentResolver> own = (List<HandlerMethodArgumentResolver>) Objects.requireNonNull(
                new DirectFieldAccessor(handler).getPropertyValue("resolvers.argumentResolvers"));
        own.add(0, stage);
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return resolverOf(parameter).isPresent();
    }

    @Override
    public Mono<Object> resolveArgument(MethodParameter parameter, BindingContext binding, ServerWebExchange exchange) {
        if (admitted == null) {
            admitted = resolveAll(binding, exchange)
                    .delayUntil(values -> {
                        LimitedExchange limited = LimitedExchange.of(exchange);
                        return limited == null ? Mono.empty() : limited.admitArguments(values, exchange);
                    })
                    .share();
        }
        return admitted.mapNotNull(values -> values[parameter.getParameterIndex()]);
    }

    private Mono<@Nullable Object[]> resolveAll(BindingContext binding, ServerWebExchange exchange) {
        List<Mono<Optional<Object>>> values = Arrays.stream(parameters)
                .map(parameter -> {
                    parameter.initParameterNameDiscovery(NAMES);
                    return Mono.justOrEmpty(resolverOf(parameter))
                            .flatMap(resolver -> resolver.resolveArgument(parameter, binding, exchange))
                            .singleOptional();
                })
                .toList();
        return Mono.zip(
                values,
                all -> Arrays.stream(all)
                        .map(value -> ((Optional<?>) value).orElse(null))
                        .toArray());
    }

    private Optional<HandlerMethodArgumentResolver> resolverOf(MethodParameter parameter) {
        return resolvers.stream()
                .filter(resolver -> resolver.supportsParameter(parameter))
                .findFirst();
    }
}
