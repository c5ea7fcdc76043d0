package dev.ratelimit.spring.autoconfigure;

import java.util.Map;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Keeps an application on Jedis. Boot prefers Lettuce wherever it finds it, and the starter brings it, also with
 * limiting off. A class path does not tell who asked for a jar, so Jedis is taken to be meant unless the application
 * has a setting or a bean for Lettuce.
 */
@AutoConfiguration(
        beforeName = {
            "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration",
            "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration"
        })
@ConditionalOnClass(
        name = {
            "org.springframework.data.redis.connection.jedis.JedisConnection",
            "org.apache.commons.pool2.impl.GenericObjectPool",
            "redis.clients.jedis.Jedis",
            "io.lettuce.core.RedisClient"
        })
@ConditionalOnMissingBean(
        type = {
            "org.springframework.data.redis.connection.RedisConnectionFactory",
            "io.lettuce.core.resource.ClientResources",
            "org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer",
            "org.springframework.boot.data.redis.autoconfigure.LettuceClientConfigurationBuilderCustomizer",
            "org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer",
            "org.springframework.boot.autoconfigure.data.redis.ClientResourcesBuilderCustomizer",
            "org.springframework.boot.autoconfigure.data.redis.LettuceClientConfigurationBuilderCustomizer",
            "org.springframework.boot.autoconfigure.data.redis.LettuceClientOptionsBuilderCustomizer"
        })
@Import(KeepJedisAutoConfiguration.DefaultClientType.class)
public final class KeepJedisAutoConfiguration {
    private static final String CLIENT_TYPE = "spring.data.redis.client-type";

    /** A registrar, since that runs after the application's beans are known and before Boot chooses the client. */
    record DefaultClientType(Environment environment) implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            if (!environment.containsProperty(CLIENT_TYPE)
                    && !isSet("spring.data.redis.lettuce")
                    // Boot's static master/replica works only on Lettuce.
                    && !isSet("spring.data.redis.masterreplica")) {
                ((ConfigurableEnvironment) environment)
                        .getPropertySources()
                        .addLast(new MapPropertySource("ratelimitKeepJedis", Map.of(CLIENT_TYPE, "jedis")));
                LogFactory.getLog(KeepJedisAutoConfiguration.class)
                        .info("Spring Data Redis uses Jedis, since the application has it and Lettuce comes with the"
                                + " rate limiter. For Lettuce, set " + CLIENT_TYPE + "=lettuce");
            }
        }

        private boolean isSet(String prefix) {
            return Binder.get(environment)
                    .bind(prefix, Bindable.mapOf(String.class, String.class))
                    .isBound();
        }
    }
}
