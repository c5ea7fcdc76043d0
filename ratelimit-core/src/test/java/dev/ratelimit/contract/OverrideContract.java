package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.FIXED_WINDOW;
import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;
import static dev.ratelimit.contract.Timeline.time;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.Caller;
import dev.ratelimit.EffectiveLimits;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Outcome;
import dev.ratelimit.Overrides;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.Refusal;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.StoredOverride;
import dev.ratelimit.testing.Logs;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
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
    default void raisingOnePeriodKeepsTheOthersAndGoesOnCountingThem() {
        Timeline t = timeline(TOKEN_BUCKET, "30/min", "200/month");
        Overrides overrides = t.limiter().overrides();
        PolicyOverride raised = overrides.setCallerLimit("api", t.caller(), Limit.parseAll("300/min"), time("1d"));
        assertThat(overrides.limitsUnder(raised, null))
                .isEqualTo(new EffectiveLimits(Limit.parseAll("300/min, 200/month"), false));

        t.ask(190).admitted();
        t.ask(11).refused().by("api", "200/month");
        t.after("1d").hasLeft(10);
    }

    @Test
    default void aCallersOverrideKeepsTheOtherPeriodsOfItsPlanOrItsOwnLimits() {
        Timeline t = timeline(api(TOKEN_BUCKET, "1/min", "5/month").plan("pro", "2/min", "7/month"));
        t.limiter().overrides().setCallerLimit("api", t.caller(), Limit.parseAll("99/min"), null);
        t.hasLeft(5).onPlan("pro").hasLeft(7);
        t.as(t.caller().withLimits("3/min, 9/day")).hasLeft(9);

        t.limiter().overrides().setLimit("api", Limit.parseAll("6/month"), null);
        t.hasLeft(6).as("bob").hasLeft(1);
    }

    @Test
    default void aPlanIsOverriddenUnderAnySpellingAndNoOtherWithIt() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "1/min").plan("pro-plus", "2/min", "7/month").plan("free", "3/min"));
        PolicyOverride raised =
                t.limiter().overrides().on("api").plan("PRO_PLUS").setLimit(Limit.parseAll("99/min"));
        t.hasLeft(1).onPlan("pro-plus").hasLeft(7).onPlan("free").hasLeft(3);

        assertThat(raised.id()).isEqualTo("api:plan=proplus");
        t.limiter().overrides().remove(raised.id());
        t.onPlan("pro-plus").hasLeft(2);
    }

    @Test
    default void unlimitedLiftsEveryPeriodOfAPolicyOrAPlan() {
        Timeline t = timeline(api(TOKEN_BUCKET, "1/min", "5/month").plan("pro", "2/min"));
        t.limiter().overrides().setLimit("api", List.of(), null);
        t.ask(100).admitted();
        t.onPlan("pro").hasLeft(2);
        t.limiter().overrides().on("api").plan("pro").setLimit(List.of());
        t.onPlan("pro").ask(100).admitted();
    }

    @Test
    default void aBlockedCallerIsRefusedOnEveryPlanAndChargedNothing() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "5/h").plan("vip", "unlimited"),
                Policy.named("other").limit("3/h"));
        PolicyOverride block =
                t.limiter().overrides().on("api").caller(t.caller()).block();

        for (Timeline blocked : List.of(t, t.onPlan("vip"), t.as(t.caller().withLimits("9/h")))) {
            Verdict verdict = blocked.ask(0).counted(Outcome.REJECTED).left(0);
            assertThat(verdict.decision().refusal()).isEqualTo(Refusal.BLOCKED);
            assertThat(blocked.ask(1).decision().allowed()).isFalse();
        }
        assertThat(t.peek().decision().budgets()).hasSize(2);
        t.as("bob").admitsExactly(3);
        t.limiter().overrides().remove(block.id());
        t.admitsExactly(3);
    }

    @Test
    default void onABlockedPlanOnlyAnUnlimitedCallerPasses() {
        Timeline t = timeline(api(TOKEN_BUCKET, "1/min").plan("free", "2/min")).onPlan("free");
        Overrides overrides = t.limiter().overrides();
        overrides.on("api").plan("free").block();
        overrides.setCallerLimit("api", t.caller(), Limit.parseAll("9/min"), null);
        assertThat(t.ask(1).decision().refusal()).isEqualTo(Refusal.BLOCKED);

        overrides.setCallerLimit("api", t.caller(), List.of(), null);
        t.ask(100).admitted();
        t.as("bob").admitsExactly(1);
    }

    @Test
    default void acquireDoesNotWaitForABlockToEnd() throws InterruptedException {
        Timeline t = timeline(TOKEN_BUCKET, "5/h");
        t.limiter().overrides().on("api").block();
        assertThat(t.limiter().acquire("api", "alice", time("1h")).refusal()).isEqualTo(Refusal.BLOCKED);
    }

    @Test
    default void aBlockInShadowIsOnlyCountedAndTheOtherPoliciesStillApply() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "5/h").mode(Mode.SHADOW),
                Policy.named("other").limit("1/h"));
        t.limiter().overrides().on("api").caller(t.caller()).block();
        t.ask(1).admitted().counted(Outcome.SHADOW_REJECTED);
        t.ask(1).refused().by("other", "1/h");
    }

    @Test
    default void aPatternRaisesEachOfATenantsUsersAndNobodyElse() {
        Timeline t = timeline(TOKEN_BUCKET, "1/min", "8/month");
        Overrides overrides = t.limiter().overrides();
        String id = overrides
                .setCallerLimit("api", Caller.of("acme+*"), Limit.parseAll("3/min"), null)
                .id();
        for (String user : List.of("acme+ann", "acme+bob+tag@example.com", "acme+" + "x".repeat(200))) {
            t.as(user).admitsExactly(3);
        }
        List.of("acme", "acme2+ann", "other+acme").forEach(other -> t.as(other).hasLeft(1));

        overrides.setCallerLimit("api", Caller.of("acme+cy"), Limit.parseAll("2/month"), null);
        overrides.on("api").callers("*+dee").setLimit(Limit.parseAll("4/min"));
        t.as("acme+cy").hasLeft(2).as("other+dee").hasLeft(4);
        overrides.remove(id);
        t.as("acme+eve").hasLeft(1);
    }

    @Test
    default void aTenantsBlockHoldsForItsUnlimitedUserAndAUserNamedStarIsNoPattern() {
        Timeline t = timeline(TOKEN_BUCKET, "1/min");
        Overrides overrides = t.limiter().overrides();
        overrides.on("api").caller(Caller.of("acme+*")).setLimit(List.of());
        t.as("acme+ann").hasLeft(1);

        overrides.on("api").callers("acme+*").block();
        assertThat(t.as("acme+*").ask(1).decision().refusal()).isEqualTo(Refusal.BLOCKED);
    }

    @Test
    default void anOverrideKeepsItsReasonOperatorTimeAndNameAsText() {
        String awkward = "50% | %7C \u00e9\ud83d\ude00 a+b";
        timeline(TOKEN_BUCKET, "1/min")
                .limiter()
                .overrides()
                .on("api")
                .caller(Caller.of("alice"))
                .callerName(awkward)
                .operator("ann\nINFO\0")
                .reason(awkward)
                .block();

        PolicyOverride read =
                timeline(TOKEN_BUCKET, "1/min").limiter().overrides().list().get(0);

        assertThat(List.of(read.callerName(), read.operator(), read.reason(), read.setAt()))
                .isEqualTo(List.of(awkward, "ann INFO ", awkward, Instant.parse("2030-01-01T00:00:00Z")));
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
        Map<String, Runnable> mistakes = new HashMap<>(Map.of(
                "no policy 'nope'", () -> overrides.setLimit("nope", fine, null),
                "has a burst", () -> overrides.setLimit("api", Limit.parseAll("2/min burst 5"), null),
                "sliding log holds", () -> overrides.setLimit("api", Limit.parseAll("100_001/min"), null),
                "same period", () -> overrides.setLimit("api", Limit.parseAll("2/min, 3/60s"), null),
                "has no callers", () -> overrides.setCallerLimit("all", Caller.of("alice"), fine, null),
                "above 0", () -> overrides.setLimit("api", fine, Duration.ZERO),
                "366 days", () -> overrides.setMode("api", Mode.SHADOW, time("367d")),
                "never off", () -> overrides.setMode("api", Mode.OFF, null)));
        mistakes.putAll(Map.of(
                "no plan 'gold'", () -> overrides.on("api").plan("gold"),
                "as in acme+*", () -> overrides.on("api").callers("*+*"),
                "one plan, one caller", () -> overrides.on("api").callers("a+*").caller(Caller.of("b")),
                "whole policy", () -> overrides.on("api").callers("a+*").setMode(Mode.SHADOW),
                "200 characters", () -> overrides.on("api").reason("x".repeat(201))));
        mistakes.forEach((message, mistake) ->
                assertThatIllegalArgumentException().isThrownBy(mistake::run).withMessageContaining(message));
        assertThat(overrides.list()).isEmpty();
    }

    @Test
    default void pastAThousandOverridesANewOneIsRefusedUntilOneHasLapsed() {
        for (int i = 1; i < OverrideStore.CAPACITY; i++) {
            store("other:" + i, "1|" + i + "||||other");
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
        store("api:mode", "3|||OFF||api");
        Timeline t = timeline(TOKEN_BUCKET, "1/min");
        t.limiter().overrides().setLimit("api", Limit.parseAll("2/min"), null);
        t.admitsExactly(2);
    }

    @Test
    default void anOverrideThatALaterDeploymentCannotEnforceIsIgnoredWithAWarning() {
        timeline(TOKEN_BUCKET, "1/min").limiter().overrides().setLimit("api", Limit.parseAll("2/min burst 5"), null);
        try (Logs logs = Logs.of(Overrides.class)) {
            Overrides later =
                    timeline(FIXED_WINDOW, "1/min").admitsExactly(1).limiter().overrides();
            assertThat(later.whyIgnored(later.list().get(0))).get().asString().contains("has a burst");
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

    private void store(String id, String text) {
        store().overrideStore().put(new StoredOverride(id, text, text, "", null));
    }
}
