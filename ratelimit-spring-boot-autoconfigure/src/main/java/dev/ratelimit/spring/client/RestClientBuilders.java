package dev.ratelimit.spring.client;

import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.ApplicationContext;
import org.springframework.web.client.RestClient;

/**
 * Gives {@link SelectiveInterception} to each client that a builder bean builds. A customizer never sees the client.
 */
public final class RestClientBuilders implements BeanPostProcessor {
    private final ApplicationContext context;

    public RestClientBuilders(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return bean instanceof RestClient.Builder builder
                        && isSprings(builder)
                        && !new OutgoingLimits(context).isEmpty()
                ? watched(builder)
                : bean;
    }

    /** An application's own kind of builder may be injected by its class, which a proxy would lack. */
    private static boolean isSprings(RestClient.Builder builder) {
        return builder.getClass().getPackageName().equals(RestClient.class.getPackageName());
    }

    private static RestClient.Builder watched(RestClient.Builder builder) {
        ProxyFactory proxy = new ProxyFactory(builder);
        proxy.addAdvice((MethodInterceptor) call -> {
            Object result = call.proceed();
            if (result instanceof RestClient client) {
                SelectiveInterception.install(client);
            }
            return result instanceof RestClient.Builder clone
                            && call.getMethod().getName().equals("clone")
                    ? watched(clone)
                    : result;
        });
        return (RestClient.Builder) proxy.getProxy();
    }
}
