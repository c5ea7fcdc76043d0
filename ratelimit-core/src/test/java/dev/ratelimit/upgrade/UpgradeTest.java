package dev.ratelimit.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import dev.ratelimit.Overrides;
import dev.ratelimit.testing.Logs;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.TestRedis;
import dev.ratelimit.testing.Waits;
import dev.ratelimit.upgrade.Instance.Answer;
import dev.ratelimit.upgrade.Instance.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The first release's own code beside this release's, on one Redis, as in a rolling deploy and in its rollback. */
@Tag("slow")
class UpgradeTest {
    @AutoClose
    private static FirstRelease firstRelease;

    private final String namespace = UUID.randomUUID().toString();
    private final TestClock clock = new TestClock();
    private final List<Instance> running = new ArrayList<>();
    private Settings settings = new Settings(redisUri(), namespace, 1, "", null);

    @BeforeAll
    static void buildFirstRelease(@TempDir Path directory) throws Exception {
        firstRelease = FirstRelease.buildIn(directory);
    }

    @AfterEach
    void stopInstances() {
        List<Long> outages = running.stream().map(Instance::outages).toList();
        running.forEach(Instance::close);
        assertThat(outages).containsOnly(0L);
    }

    /** One caller goes to either release by chance. Another, with the same requests, only ever meets the old one. */
    @ParameterizedTest
    @CsvSource({"1, ''", "4, pepper"})
    void usageOfEveryAlgorithmIsSharedToTheTokenAndTheMicrosecond(int shards, String secret) throws Exception {
        settings = new Settings(redisUri(), namespace, shards, secret, clock);
        Instance old = old();
        Instance current = current();
        Random random = new Random(shards);
        for (Algorithm algorithm : Algorithm.values()) {
            String policy = algorithm.toString();
            int admitted = 0;
            for (int step = 0; step < 300; step++) {
                // Over a second, so that neither repeats a refusal from memory.
                clock.advance(Duration.ofMillis(1001 + random.nextInt(step % 20 == 0 ? 20_000_000 : 300_000)));
                long cost = 1L + random.nextInt(5);
                Answer mixed = (random.nextBoolean() ? old : current).acquire(policy, "mixed-" + policy, cost);
                assertThat(mixed).as("step %s of %s", step, policy).isEqualTo(old.acquire(policy, "loyal", cost));
                admitted += mixed.allowed() ? 1 : 0;
            }
            assertThat(admitted).as("both outcomes occur on %s", policy).isBetween(30, 270);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void usageAndBansOutliveAChangeOfRelease(boolean upgrade) throws Exception {
        Instance before = upgrade ? old() : current();
        before.acquire("api", "alice", 30);
        before.acquire("sliding-log", "alice", 15);
        for (int i = 0; i < 4; i++) {
            before.acquire("scrape", "mallory", 1);
            before.fail("login", "mallory");
        }
        before.fail("login", "alice");
        before.close();

        Instance after = upgrade ? current() : old();

        assertThat(after.acquire("api", "alice", 20).allowed()).isFalse();
        assertThat(after.peek("sliding-log", "alice").remaining()).isEqualTo(5);
        assertThat(after.peek("login", "alice").remaining()).isEqualTo(2);
        for (String policy : List.of("scrape", "login")) {
            Answer answer = after.peek(policy, "mallory");
            assertThat(answer.banned()).as("banned on %s", policy).isTrue();
            assertThat(answer.retryAfter()).isBetween(Duration.ofMinutes(299), Duration.ofMinutes(300));
        }
    }

    @Test
    void failuresOnBothReleasesAddUpToOneBan() throws Exception {
        List<Instance> both = List.of(old(), current());
        assertThat(IntStream.range(0, 4)
                        .mapToObj(i -> both.get(i % 2).fail("login", "mallory").allowed()))
                .containsExactly(true, true, true, false);
        Waits.within(Duration.ofSeconds(2))
                .until(() ->
                        both.stream().allMatch(it -> it.peek("login", "mallory").banned()));
    }

    @Test
    void overridesOfTheFirstReleaseKeepTheirMeaningAndTheirTime() throws Exception {
        settings = new Settings(redisUri(), namespace, 1, "pepper", clock);
        Instance old = old();
        old.setLimit("api", null, "10/s burst 50, 1000/day", null);
        old.setLimit("api", "alice", "300/min", Duration.ofHours(1));
        old.setLimit("api", "bob", "unlimited", null);
        old.setMode("login", "SHADOW");
        List<String> ids = old.overrideIds();
        old.close();

        // The second reads what the first has written back, and the third is a rollback.
        for (Instance instance : List.of(current(), current(), old())) {
            assertThat(instance.overrideIds()).hasSize(4).isEqualTo(ids);
            assertThat(instance.limits("api", "carol", null)).containsExactly("10/s burst 50", "1000/day");
            assertThat(instance.limits("api", "alice", "pro")).containsExactly("300/min");
            assertThat(instance.limits("api", "bob", null)).isEmpty();
            assertThat(instance.mode("login")).isEqualTo("SHADOW");
        }
        clock.advance(Duration.ofHours(1));
        assertThat(running).allMatch(instance -> instance.overrideIds().size() == 3);
    }

    @Test
    void eachReleaseSeesChangesAndRemovesTheOthersOverrides() throws Exception {
        Instance old = old();
        Instance current = current();
        try (Logs logs = Logs.of(Overrides.class)) {
            for (List<Instance> pair : List.of(List.of(old, current), List.of(current, old))) {
                Instance maker = pair.get(0);
                Instance other = pair.get(1);
                String id = maker.setLimit("api", "alice", "5/min, 50/month", Duration.ofHours(1));
                soon(() -> assertThat(other.limits("api", "alice", null)).containsExactly("5/min", "50/month"));
                other.setLimit("api", "alice", "6/min, 60/month", null);
                soon(() -> assertThat(maker.limits("api", "alice", null)).containsExactly("6/min", "60/month"));

                // The last override, with which the first release would drop the whole hash.
                assertThat(maker.remove(id)).isTrue();
                soon(() -> assertThat(other.overrideIds()).isEmpty());
                Waits.pause(Duration.ofSeconds(2));
                assertThat(pair).allMatch(instance -> instance.overrideIds().isEmpty());
            }
            assertThat(logs.lines()).allMatch(line -> line.startsWith("INFO"));
        }
    }

    @Test
    void aRemovalByTheFirstReleaseHoldsWhoeverNoticesItFirst() throws Exception {
        ApiInstance absent = current();
        String id = absent.setMode("api", "OFF");
        Instance old = old();
        absent.store().stop();

        assertThat(old.remove(id)).isTrue();
        current();
        absent.store().start();

        soon(() -> assertThat(absent.overrideIds()).isEmpty());
        assertThat(current().overrideIds()).isEmpty();
    }

    @Test
    void theFirstReleaseAppliesANewOverrideAsItWasMeantOrNotAtAll() throws Exception {
        Overrides overrides = current().limiter().overrides();
        overrides.on("api").reason("launch").setLimit(Limit.parseAll("40/min"));
        overrides.on("api").caller(Caller.of("raised")).setLimit(Limit.parseAll("300/min"));
        overrides.on("api").caller(Caller.of("blocked")).block();
        overrides.on("api").callers("acme+*").setLimit(List.of());
        overrides.on("api").plan("pro").setLimit(Limit.parseAll("1/min"));

        try (Logs logs = Logs.of(Overrides.class)) {
            Instance old = old();
            for (String caller : List.of("anyone", "raised", "blocked", "acme+*")) {
                assertThat(old.limits("api", caller, null)).containsExactly("40/min", "200/month");
            }
            assertThat(old.limits("api", "anyone", "pro")).containsExactly("90/min", "900/month");
            assertThat(logs.lines())
                    .filteredOn(line -> line.startsWith("WARNING Ignoring the override"))
                    .hasSize(4);
            old.setMode("login", "OFF");
        }
        assertThat(current().overrideIds())
                .as("kept through the old one's change")
                .hasSize(6);
    }

    @Test
    void overridesThatRedisLostReturnToTheFirstReleaseToo() throws Exception {
        Instance old = old();
        String id = old.setMode("api", "OFF");
        current();

        TestRedis.shared().commands().del("rl1:{" + namespace + "}:overrides");
        String later = old.setMode("login", "OFF");

        Waits.within(Duration.ofSeconds(4))
                .untilAsserted(() -> assertThat(running)
                        .allSatisfy(
                                instance -> assertThat(instance.overrideIds()).containsExactly(id, later)));
    }

    @Test
    void bothReleasesKeepCountingEachOtherOverSeveralRounds() throws Exception {
        old();
        current();
        Instance leaving = current();
        Waits.eventually().until(() -> running.stream().allMatch(instance -> instance.instances() == 3));

        for (int sample = 0; sample < 200; sample++) {
            assertThat(running).map(Instance::instances).containsOnly(3);
            Waits.pause(Duration.ofMillis(100));
        }
        old();
        Waits.within(Duration.ofSeconds(6)).until(() -> running.stream().allMatch(it -> it.instances() == 4));
        running.remove(leaving);
        leaving.close();
        Waits.within(Duration.ofSeconds(7)).until(() -> running.stream().allMatch(it -> it.instances() == 3));
    }

    private Instance old() throws ReflectiveOperationException {
        Instance instance = firstRelease.start(settings);
        running.add(instance);
        return instance;
    }

    private ApiInstance current() {
        ApiInstance instance = new ApiInstance(settings);
        running.add(instance);
        return instance;
    }

    private static void soon(ThrowingRunnable assertion) {
        Waits.within(Duration.ofSeconds(2)).untilAsserted(assertion);
    }

    private static String redisUri() {
        return TestRedis.shared().uri().toURI().toString();
    }
}
