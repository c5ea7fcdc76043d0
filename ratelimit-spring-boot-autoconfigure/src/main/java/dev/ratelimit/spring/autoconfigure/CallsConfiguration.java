package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.client.ApacheRetries;
import dev.ratelimit.spring.client.ClientBuilders;
import dev.ratelimit.spring.client.ClientCustomizer;
import dev.ratelimit.spring.client.ServiceGroups;
import dev.ratelimit.spring.method.EarlyBeans;
import dev.ratelimit.spring.method.LimitedMethodsPostProcessor;
import dev.ratelimit.spring.method.MethodChecks;
import dev.ratelimit.spring.policy.Calls;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.policy.CurrentRequest;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.policy.PolicySettings.Configured;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/** Limits beans' methods and outgoing calls, with or without a web server. */
@Configuration(proxyBeanMethods = false)
@Conditional(OnEnabled.class)
@Import({MethodChecks.class, UnreachedPolicies.class, CallsConfiguration.Clients.class})
final class CallsConfiguration {
    @Bean
    static EarlyBeans rateLimitEarlyBeans() {
        return new EarlyBeans();
    }

    @Bean
    static LimitedMethodsPostProcessor rateLimitMethodProxies(ApplicationContext context, EarlyBeans early) {
        return new LimitedMethodsPostProcessor(context, early);
    }

    @Bean
    CurrentPolicies rateLimitCurrentPolicies(PolicyCompiler policies, ApplicationContext context) {
        return new CurrentPolicies(policies.settings(), context);
    }

    @Bean
    Calls rateLimitCalls(RateLimiter limiter, RateLimitProperties properties, ApplicationContext context) {
        return new Calls(
                limiter,
                context.getBeanProvider(CurrentRequest.Finder.class).getIfAvailable(() -> () -> null),
                new WebSettingsCompiler(properties, context.getEnvironment()).maxWaiting(false));
    }

    @Bean
    SmartInitializingSingleton rateLimitUrlsCheck(CurrentPolicies policies, ApplicationContext context) {
        return () -> {
            for (Configured given : policies.settings().configured()) {
                if (!given.urls().isEmpty()
                        && ClientCustomizer.types(context.getClassLoader()).isEmpty()) {
                    throw new InvalidSettingException(
                            given.property("urls"),
                            "Boot builds no HTTP client here, so no call would be limited; add spring-boot-starter-restclient or spring-boot-starter-webclient, and inject its builder");
                }
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(OnEnabled.class)
    @ConditionalOnClass(
            name = {
                "org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy",
                "org.springframework.boot.http.client.reactive.HttpComponentsClientHttpConnectorBuilder",
                "org.springframework.http.HttpMethod"
            })
    static final class Apache {
        @Bean
        static ApacheRetries rateLimitApacheRetries(ApplicationContext context) {
            return new ApacheRetries(context);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(OnEnabled.class)
    @ConditionalOnClass(name = "org.springframework.web.client.RestClient")
    static final class Builders {
        @Bean
        static ClientBuilders rateLimitClientBuilders(ApplicationContext context) {
            return new ClientBuilders(context);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(OnEnabled.class)
    @ConditionalOnClass(name = "org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer")
    static final class Groups {
        @Bean
        ServiceGroups rateLimitServiceGroups() {
            return new ServiceGroups();
        }
    }

    static final class Clients implements ImportBeanDefinitionRegistrar {
        private final ClassLoader loader;

        Clients(ClassLoader loader) {
            this.loader = loader;
        }

        @Override
        public void registerBeanDefinitions(AnnotationMetadata importer, BeanDefinitionRegistry registry) {
            for (String type : ClientCustomizer.types(loader)) {
                registry.registerBeanDefinition(
                        "rateLimit" + ClassUtils.getShortName(type),
                        ClientCustomizer.definition(ClassUtils.resolveClassName(type, loader)));
            }
        }
    }
}
