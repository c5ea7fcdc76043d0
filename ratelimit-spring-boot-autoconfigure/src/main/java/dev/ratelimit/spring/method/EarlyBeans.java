package dev.ratelimit.spring.method;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;

/**
 * Notes the beans that Spring creates before {@link LimitedMethodsPostProcessor} is at work, which are those that other
 * post-processors depend on. Listing the singletons would not do: a test's mocks are among them, and need no limits.
 */
public final class EarlyBeans implements BeanDefinitionRegistryPostProcessor {
    private final Map<String, Object> byName = new ConcurrentHashMap<>();
    private volatile boolean ended;

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        ((ConfigurableBeanFactory) registry).addBeanPostProcessor(new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (!ended) {
                    byName.put(name, bean);
                }
                return bean;
            }
        });
    }

    /** The first bean that comes in time has just been noted too. */
    void endWith(String name) {
        if (!ended) {
            ended = true;
            byName.remove(name);
        }
    }

    Map<String, Object> byName() {
        return byName;
    }
}
