package dev.ratelimit.testing;

import static dev.ratelimit.testing.Fleet.ROOMY;
import static dev.ratelimit.testing.Fleet.ROOMY_LIMIT;
import static dev.ratelimit.testing.Fleet.TIGHT;
import static dev.ratelimit.testing.Fleet.TIGHT_LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.RedisStore;
import dev.ratelimit.redis.ScriptConnector;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a single server can do to two instances under load. Every client must pass. */
public abstract class ServerFaults {
    private static final String USER = "limiter";
    private static final String PASSWORD = "open-sesame";

    @RegisterExtension
    protected final Fleet fleet = new Fleet();

    private final int port = RedisProcess.freePort();

    protected abstract ScriptConnector connector(int port, String user, String password);

    @Test
    void decidesTheFirstRequestOnRedis() {
        startRedis();
        assertThat(addInstance(port).tryAcquire(TIGHT, "first").degraded()).isFalse();
        fleet.assertNoOutage();
    }

    @Test
    void startsWithoutRedisAndPicksItUp() {
        Load load = startFleet(port);
        assertThat(load.exact()).isZero();
        startRedis();
        fleet.assertRecovers();
        fleet.assertOneOutage("refused|connect");
    }

    @Test
    void survivesARestart() {
        restartAfter(Duration.ZERO);
    }

    /** Long enough for a client's exponential back-off to miss the return by several seconds. */
    @Test
    @Tag("slow")
    void survivesALongOutage() {
        restartAfter(Duration.ofSeconds(10));
    }

    @Test
    void chargesExactlyWhatWasAdmittedDuringASilence() {
        RedisProcess redis = startRedis();
        Load load = startFleet(port);
        fleet.awaitCount(2);
        RateLimiter limiter = fleet.instance(0);
        redis.freeze();
        long began = System.nanoTime();
        List<Decision> flood =
                IntStream.range(0, ROOMY_LIMIT).mapToObj(i -> limiter.tryAcquireAsync(ROOMY, "flood")).toList().stream()
                        .map(CompletableFuture::join)
                        .toList();
        assertThat(Duration.ofNanos(System.nanoTime() - began)).isLessThan(Load.LONGEST_WAIT);
        assertThat(flood)
                .allMatch(Decision::degraded)
                .filteredOn(Decision::allowed)
                .hasSize(ROOMY_LIMIT / 2);
        fleet.awaitOutage();
        assertThat(Fleet.admitted(limiter, TIGHT, "meanwhile", 5)).isEqualTo(5);
        load.awaitMore(200);
        redis.thaw();

        fleet.assertRecovers();
        fleet.assertOneOutage("no answer within 500 ms");
        // Redis has also run the calls that had left before the timeout, and those have been refunded.
        Fleet.awaitRemaining(fleet.instance(1), TIGHT, "meanwhile", TIGHT_LIMIT - 5);
        Fleet.awaitRemaining(fleet.instance(1), ROOMY, "flood", ROOMY_LIMIT / 2);
    }

    @Test
    void waitsForASilentServerForOneTimeout() {
        startRedis();
        TcpProxy proxy = fleet.own(new TcpProxy(port));
        RateLimiter limiter = addInstance(proxy.port());
        // The first heartbeat after connecting is over a second away, so this request is the first to meet the silence.
        long began = System.nanoTime();
        proxy.silent(true);

        assertThat(limiter.tryAcquire(TIGHT, "a").degraded()).isTrue();

        assertThat(Duration.ofNanos(System.nanoTime() - began))
                .isBetween(RedisStore.DEFAULT_TIMEOUT, Load.LONGEST_WAIT);
        proxy.silent(false);
        fleet.assertRecovers();
        Fleet.awaitRemaining(limiter, TIGHT, "a", TIGHT_LIMIT - 1);
    }

    @Test
    void losesNothingToConnectionsThatTheServerCloses() {
        RedisProcess redis = startRedis();
        addInstance(port);
        addInstance(port);
        for (int i = 0; i < 5; i++) {
            redis.run("CLIENT KILL USER " + USER);
            fleet.assertExact();
        }
        fleet.assertNoOutage();
    }

    @Test
    @Tag("slow")
    void staysExactWhileEveryReplyIsLate() {
        startRedis();
        TcpProxy proxy = fleet.own(new TcpProxy(port));
        RateLimiter limiter = addInstance(proxy.port());
        proxy.delayReplies(Duration.ofMillis(300));

        List<Decision> twoStages = Crowd.run(200, i -> {
            Waits.pause(Duration.ofMillis(i % 10 * 100L));
            Decision first = limiter.reserve(Decision.unlimited(), List.of(Charge.of(ROOMY, "a", 1)), Duration.ZERO);
            return limiter.reserve(first, List.of(Charge.of(TIGHT, "a", 1)), Duration.ZERO);
        });

        assertThat(twoStages).filteredOn(Decision::allowed).hasSize(TIGHT_LIMIT);
        assertThat(limiter.peek(ROOMY, "a").remaining()).isEqualTo(ROOMY_LIMIT - TIGHT_LIMIT);
        fleet.assertNoOutage();
    }

    @Test
    void doesNotWaitForASilentServerTwice() {
        startRedis();
        TcpProxy proxy = fleet.own(new TcpProxy(port));
        startFleet(proxy.port());
        proxy.silent(true);
        fleet.awaitOutage();
        assertThat(fleet.instance(0).tryAcquireAsync(TIGHT, "someone")).isCompleted();
        proxy.silent(false);
        fleet.assertRecovers();
        fleet.assertOneOutage("no answer");
    }

    @ParameterizedTest(name = "and the connection is cut: {0}")
    @ValueSource(booleans = {true, false})
    void chargesOnceWhenAReplyIsLost(boolean hangsUp) {
        startRedis();
        TcpProxy proxy = fleet.own(new TcpProxy(port));
        startFleet(proxy.port());
        RateLimiter limiter = fleet.instance(0);
        limiter.addPolicy(Policy.of("marked", "10/366d"));
        proxy.loseReplyTo("marked", hangsUp);

        assertThat(limiter.tryAcquire("marked", "unlucky").degraded()).isEqualTo(!hangsUp);
        fleet.assertRecovers();
        assertThat(limiter.peek("marked", "unlucky").remaining()).isEqualTo(9);
    }

    @Test
    void losesNothingToScriptFlush() {
        RedisProcess redis = startRedis();
        Load load = startFleet(port);
        for (int i = 0; i < 10; i++) {
            redis.commands().scriptFlush();
            fleet.assertExact();
            load.awaitMore(20);
        }
        fleet.assertNoOutage();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "CONFIG SET maxmemory 1,   CONFIG SET maxmemory 0,     OOM",
        "ACL SETUSER limiter -time, ACL SETUSER limiter +time, grant \\+time.*ratelimit.redis.clock",
        "ACL SETUSER limiter -mget, ACL SETUSER limiter +mget, running MGET|can't run this command|no permission"
    })
    void outlastsAServerThatRefuses(String fault, String repair, String cause) {
        RedisProcess redis = startRedis();
        Load load = startFleet(port);
        redis.run(fault);
        outlastRetries(load);
        redis.run(repair);
        fleet.assertRecovers();
        fleet.assertOneOutage(cause);
    }

    @Test
    void outlastsAWrongPassword() {
        RedisProcess redis = startRedis();
        redis.run("ACL SETUSER limiter resetpass >another");
        outlastRetries(startFleet(port));
        redis.run("ACL SETUSER limiter >" + PASSWORD);
        fleet.assertRecovers();
        fleet.assertOneOutage("WRONGPASS");
        assertThat(fleet.log()).noneMatch(line -> line.contains(PASSWORD));
    }

    @Test
    void noticesThatThePrimaryWasDemoted() {
        RedisProcess redis = startRedis();
        RedisProcess successor = fleet.own(RedisProcess.start());
        Load load = startFleet(port);
        redis.commands().replicaof(RedisProcess.HOST, successor.port());
        outlastRetries(load);
        redis.commands().replicaofNoOne();
        fleet.assertRecovers();
        fleet.assertOneOutage("READONLY");
    }

    private void restartAfter(Duration outage) {
        RedisProcess redis = startRedis();
        Load load = startFleet(port);
        redis.close();
        outlastRetries(load);
        Waits.pause(outage);
        startRedis();
        fleet.assertRecovers();
        fleet.assertOneOutage(".");
    }

    /** Long enough for a probe that passes wrongly to show in the log. */
    private void outlastRetries(Load load) {
        fleet.awaitOutage();
        Waits.pause(Duration.ofMillis(400));
        assertThat(load.degraded()).isPositive();
    }

    private RedisProcess startRedis() {
        return fleet.own(RedisProcess.start(port, "--user", USER, "on", ">" + PASSWORD, "~*", "+@all"));
    }

    private RateLimiter addInstance(int at) {
        return fleet.add(connector(at, USER, PASSWORD));
    }

    private Load startFleet(int at) {
        addInstance(at);
        addInstance(at);
        return fleet.load();
    }
}
