package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.http.RouteInspector;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.scheduling.annotation.Async;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.method.HandlerMethod;

class InvalidAnnotationsTest {
    private static final String POLICIES = """
            ratelimit.policies:
              small: { limit: 5/s, key: user, paths: /small/** }
              tiered: { limit: 5/s, plans.pro: 50/s }
            """;

    static Stream<Arguments> faults() {
        return Stream.of(
                arguments(
                        UnknownPolicy.class,
                        "no policy 'smal'; define it under ratelimit.policies, name one of [small, tiered]"),
                arguments(UnknownBean.class, "no CostResolver bean named 'absent'"),
                arguments(UnknownPlaceholder.class, "absent.limit"),
                arguments(MappedElsewhere.class, "no policy 'smal'"),
                arguments(Unitless.class, "'5' is not a limit"),
                arguments(Bare.class, "nothing to enforce"),
                arguments(UncountedCost.class, "no policy that counts cost covers GET /elsewhere"),
                arguments(TooDear.class, "the cost 6 can never fit [5/s] of the policy 'small'"),
                arguments(NegativeCost.class, "the cost -1 is negative"),
                arguments(TwoCosts.class, "several costs"),
                arguments(PolicyAndLimit.class, "keep one"),
                arguments(KeyWithoutLimit.class, "key and algorithm belong to a limit"),
                arguments(MissingVariable.class, "add {project} to the path"),
                arguments(ByAddress.class, "or to none if clients connect directly"),
                arguments(AsyncWithArguments.class, "move @Async to a service"),
                arguments(UnknownArgument.class, "no argument '#nmae'; write one of [#name, #p0, #a0]"));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void stopStartUpAndNameTheMethod(Class<?> bean, String remedy) {
        Contexts.web(POLICIES)
                .withBean(bean)
                .run(context -> assertThat(Contexts.analysis(context)).contains(bean.getName() + ".run()", remedy));
    }

    /** Like a {@code @RepositoryRestController}, whose handler mapping is no bean. */
    static class MappedElsewhere {
        @GetMapping("/books")
        @RateLimited("smal")
        void run() {}
    }

    @Test
    void aCostThatFitsOnePlanIsFine() {
        Contexts.web(POLICIES).withBean(FitsAPlan.class).run(context -> {
            HandlerMethod handler =
                    new HandlerMethod(context.getBean(FitsAPlan.class), FitsAPlan.class.getDeclaredMethod("run"));

            assertThat(context.getBean(RouteInspector.class).forHandler(handler, "GET", "/items/{id:\\d{1,3}}"))
                    .extracting(applied -> applied.policy().name(), RouteInspector.Applied::cost)
                    .containsExactly(tuple("tiered", 50L));
        });
    }

    @RestController
    static class AsyncWithArguments {
        @Async
        @GetMapping("/a")
        @RateLimited(limit = "1/s", key = "#name")
        void run(String name) {}
    }

    @RestController
    static class UnknownArgument {
        @GetMapping("/a")
        @RateLimited(limit = "1/s", key = "#nmae")
        void run(String name) {}
    }

    @RestController
    static class UnknownPolicy {
        @GetMapping("/a")
        @RateLimited("smal")
        void run() {}
    }

    @RestController
    static class UnknownBean {
        @GetMapping("/small")
        @RateLimited(costResolver = "absent")
        void run() {}
    }

    @RestController
    static class UnknownPlaceholder {
        @GetMapping("/a")
        @RateLimited(limit = "${absent.limit}")
        void run() {}
    }

    @RestController
    static class Unitless {
        @GetMapping("/a")
        @RateLimited(limit = "5")
        void run() {}
    }

    @RestController
    static class Bare {
        @GetMapping("/a")
        @RateLimited
        void run() {}
    }

    @RestController
    static class UncountedCost {
        @GetMapping("/elsewhere")
        @RateLimited(cost = 2)
        void run() {}
    }

    @RestController
    static class TooDear {
        @GetMapping("/small/{id}")
        @RateLimited(cost = 6)
        void run() {}
    }

    @RestController
    static class NegativeCost {
        @GetMapping("/small")
        @RateLimited(cost = -1)
        void run() {}
    }

    @RestController
    static class TwoCosts {
        @GetMapping("/small")
        @RateLimited(cost = 1)
        @RateLimited(cost = 2)
        void run() {}
    }

    @RestController
    static class PolicyAndLimit {
        @GetMapping("/a")
        @RateLimited(policy = "small", limit = "1/s")
        void run() {}
    }

    @RestController
    static class KeyWithoutLimit {
        @GetMapping("/a")
        @RateLimited(policy = "small", key = "api-key")
        void run() {}
    }

    @RestController
    static class MissingVariable {
        @GetMapping("/a/{id}")
        @RateLimited(limit = "1/s", key = "path:project")
        void run() {}
    }

    @RestController
    static class ByAddress {
        @GetMapping("/a")
        @RateLimited(limit = "1/s", key = "ip")
        void run() {}
    }

    @RestController
    static class FitsAPlan {
        @GetMapping("/items/{id:\\d{1,3}}")
        @RateLimited(policy = "TIERED", cost = 50)
        void run() {}
    }
}
