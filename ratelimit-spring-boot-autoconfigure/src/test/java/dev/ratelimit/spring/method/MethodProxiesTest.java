package dev.ratelimit.spring.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.OutboundLimitException;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.testing.Waits;
import jakarta.annotation.PostConstruct;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.context.event.EventListener;
import org.springframework.mock.http.client.MockClientHttpResponse;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

/** Where the limit sits among Spring's other proxies, and which beans get one. */
class MethodProxiesTest {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theLimitIsCheckedOutsideATransactionAndBeforeEveryTry(boolean classProxies) {
        PlatformTransactionManager transactions = Mockito.mock();
        Workers.with("", Advice.class, Orders.class)
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class))
                .withPropertyValues("spring.aop.proxy-target-class=" + classProxies)
                .withBean(PlatformTransactionManager.class, () -> transactions)
                .run(context -> {
                    Ordering orders = context.getBean(Ordering.class);
                    assertThat(AopUtils.isCglibProxy(orders)).isEqualTo(classProxies);

                    assertThatThrownBy(() -> orders.accept("a")).isInstanceOf(RateLimitExceededException.class);
                    Mockito.verify(transactions, Mockito.times(2)).getTransaction(Mockito.any());
                });
    }

    @Test
    void asyncScheduledAndListeningMethodsAreLimitedWhereTheyRun() {
        Workers.with("", Advice.class, Jobs.class).run(context -> {
            Jobs jobs = context.getBean(Jobs.class);
            assertThat(jobs.async().join()).isNotSameAs(Thread.currentThread());
            assertThatThrownBy(jobs.async()::join).hasRootCauseInstanceOf(RateLimitExceededException.class);

            context.publishEvent("first");
            assertThatThrownBy(() -> context.publishEvent("second")).isInstanceOf(RateLimitExceededException.class);

            Waits.eventually().until(() -> jobs.done().size() == 3);
            Waits.pause(Duration.ofMillis(100));
            assertThat(jobs.done()).containsExactlyInAnyOrder("first", "tick", "tick");
        });
    }

    @Test
    void anHttpServiceInterfaceRefusesAsAnOutgoingCall() {
        AtomicInteger sent = new AtomicInteger();
        RestClient client = RestClient.builder()
                .requestInterceptor((request, body, execution) -> {
                    sent.incrementAndGet();
                    return new MockClientHttpResponse();
                })
                .build();
        Workers.with("")
                .withBean(
                        Partner.class,
                        () -> HttpServiceProxyFactory.builderFor(RestClientAdapter.create(client))
                                .build()
                                .createClient(Partner.class))
                .run(context -> {
                    Partner partner = context.getBean(Partner.class);
                    partner.fetch();
                    assertThatThrownBy(partner::fetch)
                            .isInstanceOf(OutboundLimitException.class)
                            .hasMessageContaining("'Partner.fetch'");
                    assertThat(sent).hasValue(1);
                });
    }

    @Test
    void aClasssAnnotationCoversItsWorkOnceThroughAScopedProxyAndFromInitialization() {
        Workers.with("ratelimit.policies.mail: { limit: 9/h, key: global }", Mailer.class, Greeter.class)
                .run(context -> {
                    Mailer mailer = context.getBean(Mailer.class);
                    mailer.send();
                    mailer.status();
                    mailer.close();
                    assertThat(mailer.toString()).isNotEmpty();

                    assertThat(context.getBean(RateLimiter.class)
                                    .peek("mail", "")
                                    .remaining())
                            .isEqualTo(7);
                });
    }

    @Test
    void aLambdaIsLimitedByItsInterface() {
        Workers.with("").withBean(Task.class, () -> () -> {}).run(context -> {
            context.getBean(Task.class).run();
            assertThatThrownBy(context.getBean(Task.class)::run).isInstanceOf(RateLimitExceededException.class);
        });
    }

    @Test
    void nothingElseIsProxiedAndNothingAtAllWhenLimitingIsOff() {
        Workers.with("", Jobs.class, Unrelated.class).run(context -> {
            assertThat(context).doesNotHaveBean(AopConfigUtils.AUTO_PROXY_CREATOR_BEAN_NAME);
            assertThat(List.of(context.getBeanDefinitionNames()))
                    .filteredOn(name -> !name.startsWith("rateLimit") && AopUtils.isAopProxy(context.getBean(name)))
                    .singleElement()
                    .satisfies(name -> assertThat(context.getBean(name)).isInstanceOf(Jobs.class));
        });
        Workers.with("", Jobs.class)
                .withPropertyValues("ratelimit.enabled=false")
                .run(context -> assertThat(context.getBean(Jobs.class)).isExactlyInstanceOf(Jobs.class));
    }

    @EnableAsync
    @EnableScheduling
    @EnableResilientMethods
    @EnableTransactionManagement
    static class Advice {}

    static final class Unrelated {}

    interface Task {
        @RateLimited(limit = "1/h")
        void run();
    }

    interface Partner {
        @GetExchange("http://127.0.0.1/reports")
        @RateLimited(limit = "1/h")
        void fetch();
    }

    interface Ordering extends Consumer<String> {}

    static class Orders implements Ordering {
        @Override
        @Transactional
        @Retryable(maxRetries = 4, delay = 1)
        @RateLimited(limit = "2/h", key = "#customer")
        public void accept(String customer) {
            throw new IllegalStateException("out of stock");
        }
    }

    static class Jobs {
        private final List<String> done = new CopyOnWriteArrayList<>();

        List<String> done() {
            return done;
        }

        @Async
        @RateLimited(limit = "1/h")
        CompletableFuture<Thread> async() {
            return CompletableFuture.completedFuture(Thread.currentThread());
        }

        @Scheduled(fixedDelay = 5)
        @RateLimited(limit = "2/h")
        void tick() {
            done.add("tick");
        }

        @EventListener
        @RateLimited(limit = "1/h")
        void on(String event) {
            done.add(event);
        }
    }

    @RateLimited("mail")
    @Scope(scopeName = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    static class Mailer implements AutoCloseable {
        void send() {}

        @RateLimited.Exempt
        void status() {}

        @Override
        public void close() {}
    }

    record Greeter(Mailer mailer) {
        @PostConstruct
        void greet() {
            mailer.send();
        }
    }
}
