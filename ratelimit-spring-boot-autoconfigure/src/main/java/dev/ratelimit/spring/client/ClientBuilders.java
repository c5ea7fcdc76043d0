package dev.ratelimit.spring.client;

import java.util.Set;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.ApplicationContext;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * A customizer runs before the application has set up its client. This proxies the builder beans, and the builders that
 * are derived from them or from their clients, so as to put the limits in their place when a client is built.
 */
public final class ClientBuilders implements BeanPostProcessor {
    // By name, since they are optional. An application's own kind may be injected by its class, which a proxy lacks.
    private static final String WEB_CLIENT_BUILDER =
            "org.springframework.web.reactive.function.client.DefaultWebClientBuilder";
    private static final Set<String> BUILDERS = Set.of(
            WEB_CLIENT_BUILDER,
            "org.springframework.web.client.DefaultRestClientBuilder",
            "org.springframework.boot.restclient.RestTemplateBuilder",
            "org.springframework.boot.web.client.RestTemplateBuilder");
    private static final Set<String> CLIENTS = Set.of(
            "org.springframework.web.client.DefaultRestClient",
            "org.springframework.web.reactive.function.client.DefaultWebClient");

    private final ApplicationContext context;

    public ClientBuilders(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return BUILDERS.contains(bean.getClass().getName()) && !new OutgoingLimits(context).isEmpty()
                ? watched(bean, "*")
                : bean;
    }

    private Object watched(Object target, String methods) {
        NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor((MethodInterceptor) call -> {
            if (target.getClass().getName().equals(WEB_CLIENT_BUILDER)
                    && call.getMethod().getName().equals("build")) {
                ((WebClient.Builder) target).filters(LimitingFilter::moveToFront);
            }
            Object result = call.proceed();
            return result == null || result == target ? result : limited(result);
        });
        advisor.setMappedName(methods);
        ProxyFactory proxy = new ProxyFactory(target);
        proxy.addAdvisor(advisor);
        return proxy.getProxy(context.getClassLoader());
    }

    @SuppressWarnings("removal") // Applications still use RestTemplate.
    private Object limited(Object made) {
        if (made instanceof RestClient client) {
            LimitingRequestFactory.install(client);
        } else if (made instanceof RestTemplate template) {
            // RestTemplateBuilder.customizers replaces Boot's customizers, ours among them.
            TemplateLimits.install(template, new OutgoingLimits(context));
        }
        String type = made.getClass().getName();
        return BUILDERS.contains(type) ? watched(made, "*") : CLIENTS.contains(type) ? watched(made, "mutate") : made;
    }
}
