package dev.ratelimit.spring.client;

import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextAware;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * Makes one of Boot's customizers, through which its builders and HTTP service clients get the limits. Boot 3 and 4
 * keep those interfaces in different packages, so they are implemented by name.
 */
public final class ClientCustomizer<T> implements FactoryBean<T>, ApplicationContextAware {
    private static final List<String> TYPES = List.of(
            "org.springframework.boot.restclient.RestClientCustomizer",
            "org.springframework.boot.restclient.RestTemplateCustomizer",
            "org.springframework.boot.webclient.WebClientCustomizer",
            "org.springframework.boot.web.client.RestClientCustomizer",
            "org.springframework.boot.web.client.RestTemplateCustomizer",
            "org.springframework.boot.web.reactive.function.client.WebClientCustomizer");

    private final Class<T> type;
    private @Nullable ApplicationContext context;

    public ClientCustomizer(Class<T> type) {
        this.type = type;
    }

    /** In AOT mode Spring knows what a factory bean makes only from its generic type, so the definition states that. */
    public static BeanDefinition definition(Class<?> type) {
        RootBeanDefinition definition = new RootBeanDefinition(ClientCustomizer.class);
        definition.setTargetType(ResolvableType.forClassWithGenerics(ClientCustomizer.class, type));
        definition.getConstructorArgumentValues().addIndexedArgumentValue(0, type);
        return definition;
    }

    /** The customizers that this application's Boot has. Boot 3 has them all, also for clients that are missing. */
    public static List<String> types(@Nullable ClassLoader loader) {
        return TYPES.stream()
                .filter(type -> ClassUtils.isPresent(type, loader))
                .filter(type -> ClassUtils.isPresent(
                        type.endsWith("WebClientCustomizer")
                                ? "org.springframework.web.reactive.function.client.WebClient"
                                : "org.springframework.web.client.RestClient",
                        loader))
                .toList();
    }

    @Override
    public void setApplicationContext(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public Class<?> getObjectType() {
        return type;
    }

    @Override
    public T getObject() {
        OutgoingLimits limits = new OutgoingLimits(Objects.requireNonNull(context));
        return ProxyFactory.getProxy(type, (MethodInterceptor) call -> {
            if (!call.getMethod().getName().equals("customize")) {
                return type.getName();
            }
            if (!limits.isEmpty()) {
                customize(call.getArguments()[0], limits);
            }
            return null;
        });
    }

    /** A client may be customized again when it is derived from another, and must still charge once. */
    @SuppressWarnings("removal") // Applications still use RestTemplate.
    private static void customize(@Nullable Object client, OutgoingLimits limits) {
        if (client instanceof RestClient.Builder builder) {
            builder.requestInterceptors(interceptors -> addOnce(interceptors, new LimitingInterceptor(limits)));
        } else if (client instanceof RestTemplate template) {
            TemplateLimits.install(template, limits);
        } else if (client instanceof WebClient.Builder builder) {
            builder.filters(filters -> addOnce(filters, new LimitingFilter(limits)))
                    .filters(LimitingFilter::moveToFront);
        }
    }

    static <T> void addOnce(List<T> chain, T limiting) {
        if (chain.stream().noneMatch(limiting.getClass()::isInstance)) {
            chain.add(limiting);
        }
    }
}
