package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.FIXED_WINDOW;
import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;
import static dev.ratelimit.contract.Timeline.time;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Outcome;
import dev.ratelimit.Overrides;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.testing.Logs;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Changes without a restart, as one instance sees them. */
interface OverrideContract extends Contract {
    @Test
    default void anOverriddenLimitAppliesAtOnceKeepsUsageAndEndsWhenRemoved() {
        Timeline t = timeline(TOKEN_BUCKET, "2/min").admitsExactly(2);
        Overrides overrides = t.limiter().overrides();
        PolicyOverride raised = overrides.setLimit("api", Limit.parseAll("5/min"), null);
        t.ask(1).admitted().left(2);
        assertThat(overrides.list()).containsExactly(raised);
        assertThat(t.limiter().limitsOf("api")).isEqualTo(Limit.parseAll("5/min"));

        assertThat(overrides.remove(raised.id())).isTrue();
        t.ask(1).refused().by("api", "2/min");
        assertThat(overrides.list()).isEmpty();
        assertThat(overrides.remove(raised.id())).isFalse();
    }

    @Test
    default void aCallersOverrideWinsOverItsOwnLimitsThenItsPlanThenThePolicysOverride() {
        Timeline t = timeline(api(TOKEN_BUCKET, "1/min").plan("pro", "3/min"));
        Timeline negotiated = t.as(Caller.of("alice", "pro").withLimits("4/min"));
        t.limiter().overrides().setLimit("api", Limit.parseAll("2/min"), null);
        t.hasLeft(2).onPlan("pro").hasLeft(3);
        negotiated.hasLeft(4);

        t.limiter().overrides().setCallerLimit("api", Caller.of("alice"), Limit.parseAll("5/min"), null);
        t.hasLeft(5).onPlan("pro").hasLeft(5);
        negotiated.hasLeft(5).as("bob").hasLeft(2);
    }

    @Test
    default void aCallerWithNoLimitsIsUnlimited() {
        Timeline t = timeline(TOKEN_BUCKET, "1/min").admitsExactly(1);
        t.limiter().overrides().setCallerLimit("api", Caller.of("alice"), List.of(), null);
        t.ask(100).admitted();
        t.as("bob").admitsExactly(1);
    }

    @Test
    default void anOverriddenModeAppliesAtOnceAndALaterOneReplacesIt() {
        Timeline t = timeline(TOKEN_BUCKET, "1/min").admitsExactly(1);
        t.limiter().overrides().setMode("api", Mode.SHADOW, null);
        t.ask(1).admitted().counted(Outcome.SHADOW_REJECTED);
        PolicyOverride off = t.limiter().overrides().setMode("API", Mode.OFF, null);
        t.ask(1).admitted().counted(Outcome.ALLOWED);
        assertThat(t.limiter().modeOf("api")).isEqualTo(Mode.OFF);
        assertThat(t.limiter().overrides().list()).containsExactly(off);
    }

    @Test
    default void eachOverrideLapsesAtItsOwnTime() {
        Timeline t = timeline(TOKEN_BUCKET, "1/min");
        t.limiter().overrides().setLimit("api", Limit.parseAll("2/min"), time("2h"));
        t.limiter().overrides().setCallerLimit("api", Caller.of("alice"), Limit.parseAll("3/min"), time("1h"));
        t.after("1h -1us").hasLeft(3);
        t.after("1us").hasLeft(2);
        t.after("1h").hasLeft(1);
        assertThat(t.limiter().overrides().list()).isEmpty();
    }

    @Test
    default void anOverrideIsCheckedLikeConfiguration() {
        Timeline t = timeline(
                api(SLIDING_LOG, "1/min"), Policy.named("all").limit("9/s").global());
        Overrides overrides = t.limiter().overrides();
        overrides.addCheck((policy, override) -> {
            if (override.mode() == Mode.OFF) {
                throw new IllegalArgumentException("never off");
            }
        });
        List<Limit> fine = Limit.parseAll("2/min");
        Map<String, Runnable> mistakes = Map.of(
                "no policy 'nope'", () -> overrides.setLimit("nope", fine, null),
                "it is empty", () -> overrides.setLimit("api", List.of(), null),
                "has a burst", () -> overrides.setLimit("api", Limit.parseAll("2/min burst 5"), null),
                "sliding log holds", () -> overrides.setLimit("api", Limit.parseAll("100_001/min"), null),
                "same period", () -> overrides.setLimit("api", Limit.parseAll("2/min, 3/60s"), null),
                "has no callers", () -> overrides.setCallerLimit("all", Caller.of("alice"), fine, null),
                "above 0", () -> overrides.setLimit("api", fine, Duration.ZERO),
                "366 days", () -> overrides.setMode("api", Mode.SHADOW, time("367d")),
                "never off", () -> overrides.setMode("api", Mode.OFF, null));
        mistakes.forEach((message, mistake) ->
                assertThatIllegalArgumentException().isThrownBy(mistake::run).withMessageContaining(message));
        assertThat(overrides.list()).isEmpty();
    }

    @Test
    default void pastAThousandOverridesANewOneIsRefusedUntilOneHasLapsed() {
        for (int i = 1; i < OverrideStore.CAPACITY; i++) {
            store().overrideStore()
                    .post("other:" + i, "1|" + i + "||||other", null)
                    .join();
        }
        Timeline t = timeline(TOKEN_BUCKET, "1/min");
        Overrides overrides = t.limiter().overrides();
        overrides.setLimit("api", Limit.parseAll("2/min"), null);
        overrides.setLimit("api", Limit.parseAll("3/min"), time("1h"));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> overrides.setMode("api", Mode.OFF, null))
                .withMessageContaining("1000 overrides already");
        t.hasLeft(3).after("2h");
        overrides.setMode("api", Mode.OFF, null);
        assertThat(overrides.list()).hasSize(1000);
    }

    @Test
    default void anOverrideInAnUnknownFormatIsIgnoredAndTheOthersApply() {
        store().overrideStore().post("api:mode", "2|||OFF||api", null).join();
        Timeline t = timeline(TOKEN_BUCKET, "1/min");
        t.limiter().overrides().setLimit("api", Limit.parseAll("2/min"), null);
        t.admitsExactly(2);
    }

    @Test
    default void anOverrideThatALaterDeploymentCannotEnforceIsIgnoredWithAWarning() {
        timeline(TOKEN_BUCKET, "1/min").limiter().overrides().setLimit("api", Limit.parseAll("2/min burst 5"), null);
        try (Logs logs = Logs.of(Overrides.class)) {
            timeline(FIXED_WINDOW, "1/min").admitsExactly(1);
            assertThat(logs.lines()).anyMatch(line -> line.startsWith("WARNING") && line.contains("has a burst"));
        }
    }

    @Test
    default void anOverrideIsLoggedWithoutTheCallersId() {
        Timeline t = timeline(TOKEN_BUCKET, "1/min");
        try (Logs logs = Logs.of(Overrides.class)) {
            t.limiter().overrides().setCallerLimit("api", Caller.of("alice"), Limit.parseAll("7/min"), time("1h"));
            t.after("1h").hasLeft(1);
            String override =
                    "api:" + t.limiter().fingerprint("api", t.caller()) + " = [7/min] until 2030-01-01T01:00:00Z";
            assertThat(logs.lines())
                    .containsExactly(
                            "INFO Rate limit override in force: " + override,
                            "INFO Rate limit override ended: " + override);
        }
    }
}
