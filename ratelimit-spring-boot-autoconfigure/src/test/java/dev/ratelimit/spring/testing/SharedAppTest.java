package dev.ratelimit.spring.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Budget;
import dev.ratelimit.Caller;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** Tests that share one application, each with all budgets whole. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class SharedAppTest {
    protected WebApp app;

    protected abstract WebApp.Builder application();

    @BeforeAll
    void startApplication() {
        app = application().beans(RequestEnds.class).start();
    }

    @AfterAll
    void stopApplication() {
        app.close();
    }

    @BeforeEach
    void forgetUsage() {
        app.limiter().resetAll();
    }

    /** The tokens that a caller has spent. */
    protected long used(String policy, Caller caller) {
        Budget budget = app.limiter().peek(policy, caller).budgets().get(0);
        return budget.capacity() - budget.remaining();
    }

    protected long used(String policy, String callerId) {
        return used(policy, Caller.of(callerId));
    }

    /** For what follows a request that {@link RequestEnds} does not see, or reaches Redis after its end. */
    protected void awaitUsed(String policy, String callerId, long tokens) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .untilAsserted(() -> assertThat(used(policy, callerId)).isEqualTo(tokens));
    }
}
