package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.Load;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.TcpProxy;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Ten minutes of random faults, checked against the bound in docs/redis.md. The policy is a sliding log, for which
 * the bound holds in every stretch of one period.
 */
@Tag("soak")
class SoakTest {
    private static final Duration LENGTH = Duration.ofMinutes(10);
    private static final Duration PERIOD = Duration.ofSeconds(10);
    private static final int LIMIT = 30;
    private static final int INSTANCES = 3;
    private static final int CALLERS = 5;

    /** The decision was made between the two times. */
    private record Admission(
            int caller, RateLimiter by, boolean degraded, int counted, long askedNanos, long answeredNanos) {}

    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final Random random = new Random(Long.getLong("soak.seed", 1));
    private final Queue<Admission> admissions = new ConcurrentLinkedQueue<>();
    private final List<Long> dataLostNanos = new ArrayList<>();
    private RedisProcess redis = fleet.own(RedisProcess.start());
    private final List<TcpProxy> proxies = Stream.generate(() -> fleet.own(new TcpProxy(redis.port())))
            .limit(INSTANCES)
            .toList();

    @Test
    void whatIsAdmittedStaysWithinTheBound() {
        Policy policy = Policy.named("soak")
                .limit(LIMIT + "/" + PERIOD.toSeconds() + "s")
                .algorithm(Algorithm.SLIDING_LOG)
                .build();
        proxies.forEach(
                proxy -> fleet.add(LettuceConnector.create(RedisURI.create(RedisProcess.HOST, proxy.port())), policy));
        fleet.awaitCount(INSTANCES);
        Load load = fleet.own(new Load(fleet.instances(), Duration.ofMillis(40), this::request));
        int faults = 0;
        for (long end = System.nanoTime() + LENGTH.toNanos(); System.nanoTime() - end < 0; faults++) {
            injectFault();
            Waits.within(Fleet.RECOVERY)
                    .until(() -> fleet.instances().stream()
                            .allMatch(instance -> instance.storeStatus().up()));
            Waits.pause(Duration.ofMillis(random.nextInt(6000)));
        }
        load.close();
        fleet.assertRecovers();

        int most = admissions.stream().mapToInt(this::checkPeriodFrom).max().orElseThrow();
        long granted = CALLERS * LIMIT * LENGTH.dividedBy(PERIOD);
        System.out.printf(
                "%d faults, %d decisions on Redis and %d without; %d admitted of %d granted; at most %d in a period%n",
                faults, load.exact(), load.degraded(), admissions.size(), granted, most);
        assertThat(load.degraded()).isPositive();
        assertThat((long) admissions.size()).isGreaterThan(granted * 9 / 10);
    }

    private Decision request(RateLimiter limiter, int number) {
        int counted = limiter.storeStatus().instances();
        long asked = System.nanoTime();
        Decision decision = limiter.tryAcquire("soak", "caller-" + number % CALLERS);
        if (decision.allowed()) {
            counted = Math.min(counted, limiter.storeStatus().instances());
            admissions.add(
                    new Admission(number % CALLERS, limiter, decision.degraded(), counted, asked, System.nanoTime()));
        }
        return decision;
    }

    /** Returns how many of the caller's requests were admitted in the period. */
    private int checkPeriodFrom(Admission first) {
        // Redis's clock and this one may run at slightly different rates.
        long end = first.askedNanos + PERIOD.minusMillis(20).toNanos();
        List<Admission> inPeriod = admissions.stream()
                .filter(each ->
                        each.caller == first.caller && each.askedNanos >= first.askedNanos && each.answeredNanos < end)
                .toList();
        long losses = dataLostNanos.stream()
                .filter(at -> at >= first.askedNanos && at < end)
                .count();
        assertThat(inPeriod.stream().filter(each -> !each.degraded).count())
                .as("on Redis")
                .isLessThanOrEqualTo(LIMIT * (1 + losses));

        Map<RateLimiter, List<Admission>> local =
                inPeriod.stream().filter(Admission::degraded).collect(Collectors.groupingBy(Admission::by));
        for (List<Admission> own : local.values()) {
            int counted = own.stream().mapToInt(Admission::counted).min().orElseThrow();
            assertThat(counted)
                    .as("instances, of which one at most is cut off alone")
                    .isBetween(INSTANCES - 1, INSTANCES);
            assertThat(own.size()).as("on one instance's share").isLessThanOrEqualTo((LIMIT + counted - 1) / counted);
        }
        return inPeriod.size();
    }

    private void injectFault() {
        TcpProxy proxy = proxies.get(random.nextInt(INSTANCES));
        switch (random.nextInt(9)) {
            case 0 -> forAWhile(redis::close, this::restartEmpty);
            case 1 -> forAWhile(redis::freeze, redis::thaw);
            case 2 -> forAWhile(() -> proxy.silent(true), () -> proxy.silent(false));
            case 3 ->
                forAWhile(
                        () -> proxies.forEach(each -> each.silent(true)),
                        () -> proxies.forEach(each -> each.silent(false)));
            case 4 -> forAWhile(() -> redis.run("CONFIG SET maxmemory 1"), () -> redis.run("CONFIG SET maxmemory 0"));
            case 5 ->
                forAWhile(() -> redis.run("ACL SETUSER default -time"), () -> redis.run("ACL SETUSER default +time"));
            case 6 -> proxy.loseReplyTo("soak", random.nextBoolean());
            case 7 -> proxies.forEach(TcpProxy::hangUp);
            default -> redis.commands().scriptFlush();
        }
        // Time for a fault that has only been set to strike.
        Waits.pause(Duration.ofMillis(100));
    }

    private void forAWhile(Runnable fault, Runnable repair) {
        fault.run();
        Waits.pause(Duration.ofMillis(100 + random.nextInt(5000)));
        repair.run();
    }

    private void restartEmpty() {
        dataLostNanos.add(System.nanoTime());
        redis = fleet.own(RedisProcess.start(redis.port()));
    }
}
