package dev.ratelimit.spring.test;

import dev.ratelimit.spring.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.spring.autoconfigure.RateLimitWebAutoConfiguration;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.TestPropertySource;

/**
 * Turns the application's limits on in a {@code @WebMvcTest}, a {@code @WebFluxTest} or a {@code @SpringBootTest},
 * without Redis.
 *
 * <p>Each test method starts with no usage and no overrides. The limiter's time stands still until the test moves the
 * {@link RateLimitClock} bean. Tests that share a context must not run in parallel.
 */
@Documented
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ImportAutoConfiguration({RateLimitAutoConfiguration.class, RateLimitWebAutoConfiguration.class})
@Import(TestStoreBeans.class)
@TestPropertySource(properties = {"ratelimit.enabled=true", "ratelimit.store=memory"})
public @interface AutoConfigureRateLimit {}
