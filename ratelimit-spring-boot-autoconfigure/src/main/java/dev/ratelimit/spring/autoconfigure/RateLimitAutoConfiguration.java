package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.DecisionEventListener;
import dev.ratelimit.DecisionListener;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Store;
import dev.ratelimit.memory.MemoryCap;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.redis.RedisStoreLifecycle;
import java.time.Clock;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;

/** The store and the {@link RateLimiter}, in any kind of application. An application's own bean replaces either. */
@AutoConfiguration
@EnableConfigurationProperties(RateLimitProperties.class)
@Import(CallsConfiguration.class)
public final class RateLimitAutoConfiguration {
    /** The name of a {@link Clock} bean for the limiter alone, which the test support uses. */
    public static final String CLOCK_BEAN = "rateLimitClock";

    private static final String STORE_BEAN = "rateLimitStore";
    private static final Log LOG = LogFactory.getLog(RateLimitAutoConfiguration.class);

    /** Runs before anything is bound, so that a misplaced property gets this message and not a converter's. */
    @Bean
    @Conditional(OnEnabled.class)
    static BeanFactoryPostProcessor rateLimitPropertyNamesCheck(ConfigurableEnvironment environment) {
        return beans -> PropertyNames.check(environment);
    }

    @Bean
    @Conditional(OnEnabled.class)
    PolicyCompiler rateLimitPolicies(RateLimitProperties properties, Environment environment) {
        return new PolicyCompiler(properties, environment);
    }

    @Bean(STORE_BEAN)
    @ConditionalOnMissingBean({Store.class, RateLimiter.class})
    Store rateLimitStore(RateLimitProperties properties, ApplicationContext context) {
        if (!properties.enabled()) {
            return MemoryStore.create();
        }
        MemoryCap cap = memoryCap(properties.memory());
        return properties.store() == RateLimitProperties.StoreType.MEMORY
                ? MemoryStore.create(clock(properties, context), cap)
                : RedisStores.create(properties, cap, context);
    }

    @Bean
    NamespaceCheck rateLimitNamespaceCheck(RateLimitProperties properties, ApplicationContext context) {
        boolean unnamed = context.containsBean(STORE_BEAN)
                && properties.enabled()
                && properties.store() == RateLimitProperties.StoreType.REDIS
                && RedisStores.namespace(properties, context).isEmpty();
        return new NamespaceCheck(unnamed, context.getBeanProvider(RateLimiter.class));
    }

    @Bean
    RedisStoreLifecycle rateLimitStoreLifecycle(ObjectProvider<Store> stores) {
        return new RedisStoreLifecycle(stores.stream());
    }

    @Bean
    @ConditionalOnMissingBean
    RateLimiter rateLimiter(
            Store store,
            RateLimitProperties properties,
            ObjectProvider<PolicyCompiler> policies,
            ObjectProvider<DecisionListener> listeners,
            NamespaceCheck namespace,
            ApplicationContext context) {
        if (!properties.enabled()) {
            LOG.info("Rate limiting is off, since ratelimit.enabled is false");
        }
        RateLimiter.Builder limiter = RateLimiter.builder(store)
                .enabled(properties.enabled())
                .keySecret(Objects.requireNonNullElse(properties.keySecret(), ""))
                .clock(clock(properties, context));
        policies.ifAvailable(
                compiled -> compiled.settings().configured().forEach(given -> limiter.policy(given.policy())));
        Stream.concat(listeners.orderedStream(), namespace.listener().stream()).forEach(limiter::listener);
        limiter.eventListener(new RefusalLogger(System::nanoTime));
        context.getBeanProvider(DecisionEventListener.class).orderedStream().forEach(limiter::eventListener);
        return limiter.build();
    }

    /** The application's clock where the store follows it, so that headers and overrides keep the store's time. */
    static Clock clock(RateLimitProperties properties, ApplicationContext context) {
        if (context.containsBean(CLOCK_BEAN) && context.isTypeMatch(CLOCK_BEAN, Clock.class)) {
            return context.getBean(CLOCK_BEAN, Clock.class);
        }
        return properties.store() == RateLimitProperties.StoreType.MEMORY
                        || properties.redis().clock() == RateLimitProperties.ClockSource.CLIENT
                ? context.getBeanProvider(Clock.class).getIfUnique(Clock::systemUTC)
                : Clock.systemUTC();
    }

    private static MemoryCap memoryCap(RateLimitProperties.Memory memory) {
        MemoryCap cap = MemoryCap.DEFAULT;
        if (memory.maxCallers() != null) {
            cap = cap.withCallers(
                    PolicyCompiler.inRange("memory.max-callers", memory.maxCallers(), 10, Integer.MAX_VALUE));
        }
        if (memory.maxSize() != null && memory.maxSize().toMegabytes() < 1) {
            throw new InvalidSettingException(
                    "ratelimit.memory.max-size",
                    "'" + memory.maxSize() + "' is under 1MB; give it a unit, such as 64MB");
        }
        return memory.maxSize() == null ? cap : cap.withBytes(memory.maxSize().toBytes());
    }
}
