package dev.ratelimit.redis;

import static dev.ratelimit.testing.Fleet.TIGHT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Overrides;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.script.Script;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.ForwardingConnection;
import dev.ratelimit.testing.Logs;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a change to the overrides costs, and what comes of repeated calls and of changed settings. */
@Tag("slow")
class OverrideChangesTest {
    @AutoClose
    private static final RedisProcess REDIS = RedisProcess.start();

    @RegisterExtension
    final Fleet fleet = new Fleet();

    @AutoClose
    private final Logs settingsLog = Logs.of(SettingsCheck.class);

    /** Each can send one of the calls that changed an override once more. */
    private final List<Supplier<CompletionStage<byte[]>>> changes = new CopyOnWriteArrayList<>();

    private String lastSettings;

    @Test
    void rewriting400OverridesFrom16ThreadsOnTwoInstancesIsNoOutage() {
        quietOverrideLog();
        fleet.add(connector());
        fleet.add(connector());
        fleet.load();
        for (int tokens = 50; tokens <= 52; tokens++) {
            List<Limit> limits = Limit.parseAll(tokens + "/366d");
            Crowd.run(
                    16,
                    thread -> IntStream.range(0, 25)
                            .mapToObj(i -> fleet.instance(thread % 2)
                                    .overrides()
                                    .setCallerLimit(TIGHT, Caller.of(thread + "-" + i), limits, null))
                            .toList());
        }

        Waits.within(Duration.ofSeconds(2))
                .untilAsserted(() -> assertThat(fleet.instances())
                        .allSatisfy(limiter -> assertThat(limiter.overrides().list())
                                .hasSize(400)
                                .allMatch(override -> override.limits().get(0).tokens() == 52)));
        fleet.assertNoOutage();
    }

    @Test
    void settingAThousandOverridesNeverReadsThemAll() {
        quietOverrideLog();
        Overrides overrides = fleet.add(connector()).overrides();
        REDIS.commands().configResetstat();

        IntStream.range(0, 1000)
                .forEach(i -> overrides.setCallerLimit(TIGHT, Caller.of("c" + i), Limit.parseAll("9/min"), null));

        assertThat(REDIS.commands().info("commandstats"))
                .as("two writes for each, and perhaps the check of settings")
                .containsPattern("cmdstat_hset:calls=200[01],")
                .doesNotContain("hgetall");
        assertThat(fleet.add(connector()).overrides().list()).hasSize(1000);
        fleet.assertNoOutage();
    }

    @Test
    void aCallThatIsSentTwiceGivesTheSameAnswerAndALateCopyChangesNothing() {
        Overrides overrides = fleet.add(sendingTwice()).overrides();
        String id = overrides.setMode(TIGHT, Mode.OFF, null).id();
        assertThat(overrides.remove(id)).isTrue();
        assertThat(overrides.remove(id)).isFalse();
        overrides.remove(overrides.setLimit(TIGHT, Limit.parseAll("1/h"), null).id());
        PolicyOverride last = overrides.setLimit(TIGHT, Limit.parseAll("2/h"), null);

        assertThat(changes).hasSizeGreaterThan(5);
        for (int i = changes.size() - 1; i >= 0; i--) {
            changes.get(i).get().toCompletableFuture().join();
        }

        assertThat(fleet.add(connector()).overrides().list()).containsExactly(last);
        fleet.assertNoOutage();
    }

    @Test
    void aChangedKeySecretIsAnErrorAndMarksTheOverridesThatItDisables() {
        RateLimiter before = instance(connector(), "pepper", 1);
        before.overrides()
                .on("api")
                .caller(Caller.of("alice"))
                .callerName("alice")
                .block();
        PolicyOverride forAll = before.overrides().setLimit("api", Limit.parseAll("2/h"), null);
        awaitSettingsCheck();

        Overrides same = instance(connector(), "pepper", 1).overrides();
        awaitSettingsCheck();
        assertThat(same.list()).map(PolicyOverride::callerName).containsExactlyInAnyOrder("alice", null);
        assertThat(same.list()).allMatch(override -> same.whyIgnored(override).isEmpty());
        assertThat(settingsLog.lines()).isEmpty();

        Overrides changed = instance(sendingTwice(), "salt", 1).overrides();
        Waits.within(Duration.ofSeconds(2)).until(() -> !settingsLog.lines().isEmpty());
        assertThat(settingsLog.lines()).singleElement().asString().startsWith("SEVERE ratelimit.key-secret is not");
        assertThat(changed.whyIgnored(forAll)).isEmpty();
        assertThat(changed.list())
                .filteredOn(it -> !it.equals(forAll))
                .singleElement()
                .satisfies(forAlice -> {
                    assertThat(changed.whyIgnored(forAlice)).get().asString().contains("another key-secret");
                    assertThat(forAlice.callerName()).isNull();
                });
        assertThat(REDIS.commands().hgetall(key("overrides")).toString()).doesNotContain("alice", "YWxpY2", "pepper");
        assertThat(REDIS.commands().hget(key("settings"), "last"))
                .as("16 bits of each secret")
                .matches("\\S+ \\p{XDigit}{4},1 \\p{XDigit}{4},1");
    }

    @Test
    void aChangedNumberOfShardsIsAnErrorAndKeepsOverrides() {
        instance(connector(), "", 1)
                .overrides()
                .on("api")
                .caller(Caller.of("alice"))
                .block();
        awaitSettingsCheck();

        RateLimiter resharded = instance(connector(), "", 4);

        Waits.within(Duration.ofSeconds(2)).until(() -> !settingsLog.lines().isEmpty());
        assertThat(settingsLog.lines())
                .singleElement()
                .asString()
                .startsWith("SEVERE ratelimit.redis.shards is 4, not the 1");
        assertThat(resharded.tryAcquire("api", "alice").allowed()).isFalse();
    }

    /** Until the instance that started last has recorded its settings. */
    private void awaitSettingsCheck() {
        String before = lastSettings;
        lastSettings = Waits.eventually()
                .until(() -> REDIS.commands().hget(key("settings"), "last"), now -> now != null && !now.equals(before));
    }

    private RateLimiter instance(ScriptConnector connector, String secret, int shards) {
        RedisStore store = fleet.own(RedisStore.builder(connector)
                .namespace(fleet.namespace())
                .shards(shards)
                .build());
        return RateLimiter.builder(store)
                .keySecret(secret)
                .policy(Policy.of("api", "5/h"))
                .build();
    }

    private String key(String name) {
        return "rl1:{" + fleet.namespace() + "}:" + name;
    }

    private void quietOverrideLog() {
        Logger logger = Logger.getLogger(Overrides.class.getName());
        logger.setLevel(Level.WARNING);
        fleet.own((AutoCloseable) () -> logger.setLevel(null));
    }

    private static ScriptConnector connector() {
        return LettuceConnector.create(REDIS.uri());
    }

    /** As a client that sends a call again when it has lost the reply. */
    private ScriptConnector sendingTwice() {
        ScriptConnector real = fleet.own(connector());
        return key -> new SendingTwice(real.connect(key));
    }

    private final class SendingTwice extends ForwardingConnection {
        SendingTwice(ScriptConnection real) {
            super(real);
        }

        @Override
        public CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument) {
            Supplier<CompletionStage<byte[]>> call = () -> real.evalSha(sha1, keys, argument);
            if (sha1.equals(Script.OVERRIDES.sha1()) && !new String(argument, UTF_8).startsWith("read")) {
                changes.add(call);
            }
            return sha1.equals(Script.DECIDE.sha1()) ? call.get() : call.get().thenCompose(lost -> call.get());
        }
    }
}
