package dev.ratelimit.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Budget;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Policy;
import dev.ratelimit.Refusal;
import dev.ratelimit.testing.Crowd;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Limits on the requests that run at the same time. */
interface ConcurrencyContract extends Contract {
    @Test
    default void ofTwelveParallelRequestsThreeRun() {
        Timeline t = timeline(Policy.named("api").limit("3 concurrent"));

        List<Decision> decisions = Crowd.run(12, i -> t.reserve(1).decision());

        assertThat(decisions).filteredOn(Decision::allowed).hasSize(3);
        assertThat(decisions)
                .filteredOn(decision -> decision.refusal() == Refusal.TOO_MANY_CONCURRENT)
                .hasSize(9)
                .allMatch(decision -> decision.retryAfter().equals(Duration.ofSeconds(1)));
        t.as("bob").reserve(1).admitted().left(2);
        decisions.forEach(decision -> t.limiter().finish(decision, Ending.SUCCESS));
        t.hasLeft(3);
    }

    @Test
    default void itIsDecidedWithTheRatesAllOrNothingAndBansNobody() {
        Timeline t = timeline(api(Algorithm.SLIDING_LOG, "2/h", "1 concurrent").ban(Timeline.time("1d")));
        Verdict running = t.reserve(1).admitted();

        assertThat(t.reserve(1).decision().refusal()).isEqualTo(Refusal.TOO_MANY_CONCURRENT);
        running.ends(Ending.ERROR).ends(Ending.ERROR);
        t.reserve(1).admitted().ends(Ending.SUCCESS);

        assertThat(t.peek().refusedFor("1h").decision().budgets())
                .map(Budget::remaining)
                .containsExactly(0L, 1L);
    }

    @Test
    default void aPlaceThatIsNotRenewedLapsesAndAResetFreesIt() {
        Timeline t = timeline(Policy.named("api").limit("1 concurrent").plan("pro", "2 concurrent"));
        t.reserve(1).admitted();
        t.onPlan("pro").hasLeft(1);

        t.after("12s -1us").hasLeft(0);
        t.after("1us").reserve(1).admitted();
        t.limiter().reset("api", "alice");
        t.hasLeft(1);
    }

    @Test
    default void tryAcquireIsRefusedWhenThereIsNoPlaceButKeepsNone() {
        Timeline t = timeline(Policy.named("api").limit("1 concurrent"));
        t.ask(1).admitted();
        t.reserve(1).admitted();

        assertThat(t.ask(1).decision().refusal()).isEqualTo(Refusal.TOO_MANY_CONCURRENT);
    }

    @Test
    default void settlingACostChangesNothingWhereOnlyConcurrencyIsLimited() {
        Timeline t = timeline(Policy.named("api").limit("2 concurrent"));
        Decision running = t.reserve(1).admitted().decision();

        t.limiter().settle(running, 5);

        t.hasLeft(1);
        assertThat(t.limiter().storeStatus().outages()).isZero();
    }

    @Test
    default void withAMaxWaitARequestWaitsThatLongForAPlace() {
        Timeline t = timeline(api(Algorithm.FIXED_WINDOW, "1 concurrent").maxWait(Duration.ofMillis(300)));
        Verdict running = t.reserve(1).admitted();

        long began = System.nanoTime();
        assertThat(t.waitingForHolds(Decision.unlimited(), () -> {}).join().refusal())
                .isEqualTo(Refusal.TOO_MANY_CONCURRENT);
        assertThat(Duration.ofNanos(System.nanoTime() - began))
                .isBetween(Duration.ofMillis(300), Duration.ofSeconds(3));

        assertThat(t.waitingForHolds(Decision.unlimited(), running::refund)
                        .join()
                        .allowed())
                .isTrue();
    }
}
