package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.testing.TestRedis;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class NamespaceTest {
    private static final String POLICY = "ratelimit.policies.jobs.limit=1/h";

    private final WebApplicationContextRunner unnamed = Contexts.web("")
            .withPropertyValues(
                    "ratelimit.store=redis",
                    "spring.data.redis.host=" + TestRedis.shared().host(),
                    "spring.data.redis.port=" + TestRedis.shared().port());

    @RestController
    static class Api {
        @GetMapping("/")
        @RateLimited(limit = "1/h")
        void limited() {}
    }

    @Test
    void policiesOnRedisNeedAName() {
        assertStops(unnamed.withPropertyValues(POLICY));
        assertStops(unnamed.withPropertyValues(POLICY, "spring.application.name= ", "ratelimit.namespace="));
        assertStops(unnamed.withBean(Api.class));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "spring.application.name=shop",
                "ratelimit.namespace=shop",
                "ratelimit.store=memory",
                "ratelimit.enabled=false"
            })
    void anyOfTheseWillDo(String setting) {
        unnamed.withPropertyValues(POLICY, setting)
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void withoutPoliciesItStartsAndALateOneIsLoggedAndItsUsageCanBeKept(CapturedOutput log) {
        String caller = UUID.randomUUID().toString();
        unnamed.run(context -> {
            assertThat(log).doesNotContain("ratelimit.namespace");
            RateLimiter limiter = context.getBean(RateLimiter.class);
            limiter.addPolicy(Policy.of("jobs", "1/h"));
            assertThat(limiter.tryAcquire("jobs", caller).allowed()).isTrue();
            limiter.tryAcquire("jobs", caller);
            assertThat(log).containsOnlyOnce("ratelimit.namespace");
        });

        unnamed.withPropertyValues(POLICY, "ratelimit.namespace=application")
                .run(context -> assertThat(context.getBean(RateLimiter.class)
                                .tryAcquire("jobs", caller)
                                .allowed())
                        .isFalse());
    }

    private static void assertStops(WebApplicationContextRunner application) {
        application.run(context -> assertThat(Contexts.analysis(context))
                .contains("ratelimit.namespace", "spring.application.name", "'application' keeps"));
    }
}
