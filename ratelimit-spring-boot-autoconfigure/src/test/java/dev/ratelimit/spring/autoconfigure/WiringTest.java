package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.DecisionListener;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Store;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.testing.WebApp;
import jakarta.servlet.Filter;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

class WiringTest {
    private static final String POLICY = "ratelimit.policies.api: { limit: 1/h, key: api-key, paths: /** }";

    @Test
    void theLimiterWorksWithoutAWebApplication() {
        new ApplicationContextRunner()
                .withConfiguration(Contexts.OURS)
                .withPropertyValues(
                        "ratelimit.store=memory", "ratelimit.policies.mail.limit=1/h", "ratelimit.policies.mail.key=ip")
                .run(context -> {
                    assertThat(context).doesNotHaveBean(RouteInspector.class);
                    assertThat(context.getBean(RateLimiter.class)
                                    .tryAcquire("mail", "2001:db8::1")
                                    .allowed())
                            .isTrue();
                    assertThat(context.getBean(RateLimiter.class)
                                    .tryAcquire("mail", "[2001:db8::2]:25")
                                    .allowed())
                            .isFalse();
                });
    }

    @Test
    void anApplicationsStoreReplacesOurs() {
        MemoryStore own = MemoryStore.create();
        Contexts.web(POLICY)
                .withPropertyValues("ratelimit.store=redis")
                .withBean(Store.class, () -> own)
                .run(context -> {
                    context.getBean(RateLimiter.class).tryAcquire("api", "k");

                    assertThat(own.size()).isEqualTo(1);
                });
    }

    @Test
    void anApplicationsLimiterGetsTheConfiguredPolicies() {
        RateLimiter own = RateLimiter.builder(MemoryStore.create()).build();
        Contexts.web(POLICY)
                .withPropertyValues("ratelimit.store=redis")
                .withBean(RateLimiter.class, () -> own)
                .run(context -> {
                    assertThat(context).doesNotHaveBean(Store.class);
                    assertThat(context.getBean(RouteInspector.class).forPath("GET", "/a"))
                            .extracting(RouteInspector.Applied::policy)
                            .containsExactly(own.policy("api"));
                });
    }

    @Test
    void everyListenerHearsAlsoAfterOneThatFails() {
        List<String> heard = new ArrayList<>();
        Contexts.web(POLICY)
                .withBean("first", DecisionListener.class, () -> (policy, caller, outcome) -> heard.remove(0))
                .withBean("second", DecisionListener.class, () -> (policy, caller, outcome) -> heard.add(policy.name()))
                .run(context -> context.getBean(RateLimiter.class).tryAcquire("api", "k"));

        assertThat(heard).containsExactly("api");
    }

    @Test
    void mockMvcMeetsTheSameGate() {
        Contexts.web(POLICY).run(context -> {
            MockMvcTester mvc = MockMvcTester.from(
                    context,
                    builder -> builder.addFilters(
                                    context.getBean(FilterRegistrationBean.class)
                                            .getFilter(),
                                    context.getBean("rateLimitAuthenticatedFilter", Filter.class))
                            .build());

            assertThat(mvc.get().uri("/a")).hasStatus(404).hasHeader("RateLimit-Remaining", "0");
            assertThat(mvc.get().uri("/b")).hasStatus(429);
        });
    }

    @Test
    void theKillSwitchStartsAnApplicationWhoseLimitsAreWrong() {
        Contexts.web("ratelimit: { enabled: false, policies.api: { limit: 60, pahts: /** } }")
                .run(context ->
                        assertThat(context).hasSingleBean(RateLimiter.class).doesNotHaveBean(RouteInspector.class));
    }

    @Test
    void pathsWithoutSpringMvcStopStartUp() {
        new WebApplicationContextRunner()
                .withConfiguration(Contexts.OURS)
                .withClassLoader(new FilteredClassLoader("org.springframework.web.servlet."))
                .withPropertyValues("ratelimit.store=memory")
                .withInitializer(context -> context.getEnvironment().merge(WebApp.environment(POLICY)))
                .run(context -> assertThat(Contexts.analysis(context)).contains("add spring-webmvc"));
    }

    @Test
    void lazyInitializationHidesNoFault() {
        assertThatThrownBy(() -> WebApp.with("spring.main.lazy-initialization: true", InvalidAnnotationsTest.Bare.class)
                        .start())
                .isInstanceOf(InvalidSettingException.class);
    }
}
