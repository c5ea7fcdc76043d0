package dev.ratelimit.spring.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.ratelimit.Limit;
import dev.ratelimit.Overrides;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.policy.InvalidSettingException;
import jakarta.annotation.PostConstruct;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.Ordered;
import org.springframework.scheduling.annotation.Scheduled;

class InvalidMethodsTest {
    private static final String POLICIES = "ratelimit.policies: { all: { limit: 5/s, key: global }, each.limit: 5/s }";

    static Stream<Arguments> faults() {
        return Stream.of(
                arguments(Private.class, "it is private"),
                arguments(Static.class, "it is static"),
                arguments(Final.class, "it is final"),
                arguments(FinalClass.class, "its class is final"),
                arguments(FinalInLimitedClass.class, "it is final"),
                arguments(Initializer.class, "Spring calls it on the bean itself"),
                arguments(UnknownArgument.class, "no argument '#b'"),
                arguments(NoHash.class, "no argument 'items'; write one of [#items"),
                arguments(Broken.class, "is not SpEL"),
                arguments(KeyOnGlobal.class, "is global, so the key '#a' would be ignored"),
                arguments(TwoKeys.class, "two keys"),
                arguments(TwoCosts.class, "beside another cost"),
                arguments(CostAlone.class, "nothing to enforce"),
                arguments(TooDear.class, "can never fit"),
                arguments(Resolver.class, "use costExpression"),
                arguments(WaitOnPolicy.class, "belong to a limit"),
                arguments(UnitlessWait.class, "'30'"),
                arguments(ScheduledForAUser.class, "a scheduled run has none"),
                arguments(ByApiKey.class, "this application has none"));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void stopStartUpAndNameTheMethod(Class<?> bean, String remedy) {
        assertStopped(Workers.with(POLICIES, bean), bean, remedy);
    }

    @Test
    void alsoOnABeanThatIsNotMadeYet() {
        assertStopped(
                Workers.with(POLICIES, Private.class).withBean(LazyInitializationBeanFactoryPostProcessor.class),
                Private.class,
                "it is private");
    }

    @Test
    void alsoOnABeanThatAPostProcessorNeedsUnlessThatIsLazy() {
        assertStopped(Workers.with(POLICIES, Dear.class, Eager.class), Dear.class, "is created early");
        Workers.with(POLICIES, Dear.class, Patient.class).run(context -> {
            context.getBean(Dear.class).run();
            assertThatThrownBy(context.getBean(Dear.class)::run).isInstanceOf(RateLimitExceededException.class);
        });
    }

    @Test
    void anInstanceThatStandsInForABeanAsMocksDoIsNoFault() {
        Workers.with(POLICIES)
                .withBean("dear", Dear.class)
                .withInitializer(context ->
                        context.addBeanFactoryPostProcessor(beans -> beans.registerSingleton("dear", new Dear())))
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void anOverrideThatAMethodsCostCanNeverFitIsRefused() {
        Workers.with(POLICIES, Dear.class).run(context -> {
            Overrides overrides = context.getBean(RateLimiter.class).overrides();

            assertThatThrownBy(() -> overrides.on("all").setLimit(Limit.parseAll("3/s")))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContainingAll("Dear.run()", "the cost 4 can never fit");
            assertThat(overrides.on("all").setLimit(Limit.parseAll("4/s")).limits())
                    .hasSize(1);
            assertThat(overrides.on("each").setLimit(Limit.parseAll("3/s")).limits())
                    .hasSize(1);
        });
    }

    @Test
    void aSelectionMayNameItsElementsProperties() {
        Workers.with(POLICIES, Selecting.class)
                .run(context -> assertThat(context).hasNotFailed());
    }

    private static void assertStopped(ApplicationContextRunner application, Class<?> bean, String remedy) {
        application.run(context -> {
            assertThat(context).hasFailed();
            assertThat(NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()))
                    .isInstanceOf(InvalidSettingException.class)
                    .hasMessageContainingAll(bean.getName() + ".run()", remedy);
        });
    }

    static class Dear {
        @RateLimited(policy = "all", cost = 4)
        void run() {}
    }

    record Eager(Dear dear) implements BeanPostProcessor, Ordered {
        @Override
        public int getOrder() {
            return 0;
        }
    }

    record Patient(ObjectProvider<Dear> dear) implements BeanPostProcessor, Ordered {
        @Override
        public int getOrder() {
            return 0;
        }
    }

    static class Selecting {
        @RateLimited(policy = "all", costExpression = "#items.?[!blank and #this != 'x'].size()")
        void run(List<String> items) {}
    }

    static class Private {
        @RateLimited(limit = "1/s")
        @SuppressWarnings("UnusedMethod")
        private void run() {}
    }

    static class Static {
        @RateLimited(limit = "1/s")
        static void run() {}
    }

    static class Final {
        @RateLimited(limit = "1/s")
        final void run() {}
    }

    static final class FinalClass {
        @RateLimited(limit = "1/s")
        void run() {}
    }

    @RateLimited(limit = "1/s")
    static class FinalInLimitedClass {
        final void run() {}
    }

    static class Initializer {
        @PostConstruct
        @RateLimited(limit = "1/s")
        void run() {}
    }

    static class UnknownArgument {
        @RateLimited(limit = "1/s", key = "#a.concat(#b)")
        void run(String a) {}
    }

    static class NoHash {
        @RateLimited(limit = "1/s", costExpression = "items.size()")
        void run(List<String> items) {}
    }

    static class Broken {
        @RateLimited(limit = "1/s", key = "#a +")
        void run(String a) {}
    }

    static class KeyOnGlobal {
        @RateLimited(policy = "all", key = "#a")
        void run(String a) {}
    }

    static class TwoKeys {
        @RateLimited(policy = "each", key = "#a")
        @RateLimited(policy = "each", key = "#b")
        void run(String a, String b) {}
    }

    static class TwoCosts {
        @RateLimited(policy = "all", cost = 1, costExpression = "#a")
        void run(int a) {}
    }

    static class CostAlone {
        @RateLimited(cost = 2)
        void run() {}
    }

    static class TooDear {
        @RateLimited(policy = "all", cost = 6)
        void run() {}
    }

    static class Resolver {
        @RateLimited(policy = "all", costResolver = "prices")
        void run() {}
    }

    static class WaitOnPolicy {
        @RateLimited(policy = "all", maxWait = "1s")
        void run() {}
    }

    static class UnitlessWait {
        @RateLimited(limit = "1/s", maxWait = "30")
        void run() {}
    }

    static class ScheduledForAUser {
        @Scheduled(fixedDelay = 1)
        @RateLimited("each")
        void run() {}
    }

    static class ByApiKey {
        @RateLimited(limit = "1/s", key = "api-key")
        void run() {}
    }
}
