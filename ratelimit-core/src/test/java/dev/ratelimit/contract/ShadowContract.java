package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.LEAKY_BUCKET;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;
import static dev.ratelimit.contract.Timeline.time;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Budget;
import dev.ratelimit.Decision;
import dev.ratelimit.Mode;
import dev.ratelimit.Outcome;
import dev.ratelimit.Policy;
import dev.ratelimit.Refusal;
import org.junit.jupiter.api.Test;

/** Policies in shadow mode, and policies that are off. */
interface ShadowContract extends Contract {
    @EveryAlgorithm
    default void shadowCountsWhatItWouldRefuseAndShowsNoFigures(Algorithm algorithm) {
        Timeline t = timeline(api(algorithm, "1/min").mode(Mode.SHADOW));
        t.ask(1).admitted().counted(Outcome.ALLOWED);
        t.ask(2).admitted().counted(Outcome.SHADOW_REJECTED);
        Decision over = t.ask(1).admitted().counted(Outcome.SHADOW_REJECTED).decision();
        assertThat(over.budget()).isNull();
        assertThat(over.budgets())
                .extracting(Budget::shadow, Budget::refusal)
                .containsExactly(tuple(true, Refusal.RATE_LIMITED));
    }

    @Test
    default void usageCountedInShadowCarriesIntoEnforceButWhatItWouldRefuseDoesNot() {
        Timeline shadow = timeline(api(TOKEN_BUCKET, "10/min").mode(Mode.SHADOW));
        shadow.ask(7).counted(Outcome.ALLOWED);
        shadow.ask(7).counted(Outcome.SHADOW_REJECTED);
        timeline(TOKEN_BUCKET, "10/min").admitsExactly(3);
    }

    @Test
    default void shadowIsChargedOnlyIfEveryEnforcedPolicyAdmits() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "10/min").mode(Mode.SHADOW),
                Policy.named("real").limit("2/min"));
        t.admitsExactly(2);
        timeline(TOKEN_BUCKET, "10/min").hasLeft(8);
    }

    @Test
    default void enforcedPoliciesAreChargedWhateverShadowSays() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "1/min").mode(Mode.SHADOW),
                Policy.named("real").limit("5/min"));
        t.ask(1).left(4).by("real", "5/min");
        t.ask(1).left(3).counted(Outcome.SHADOW_REJECTED);
        t.admitsExactly(3);
    }

    @Test
    default void shadowNeverDelays() {
        Timeline t = timeline(api(LEAKY_BUCKET, "1/s").mode(Mode.SHADOW));
        t.reserve(1).heldFor("0s");
        t.reserve(1).heldFor("0s").counted(Outcome.ALLOWED);
    }

    @Test
    default void shadowNeverBans() {
        Timeline shadow = timeline(api(TOKEN_BUCKET, "1/min").ban(time("1h")).mode(Mode.SHADOW));
        shadow.ask(1).counted(Outcome.ALLOWED);
        shadow.ask(1).counted(Outcome.SHADOW_REJECTED).refund();
        Timeline enforced = timeline(api(TOKEN_BUCKET, "1/min").ban(time("1h")));
        enforced.peek().refusedFor("1min").banned(false);
    }

    @Test
    default void aPolicyThatIsOffCountsNothing() {
        timeline(api(TOKEN_BUCKET, "1/min").mode(Mode.OFF)).ask(5).admitted().counted(Outcome.ALLOWED);
        timeline(TOKEN_BUCKET, "1/min").hasLeft(1);
    }

    @Test
    default void aLimiterThatIsNotEnabledAdmitsEverythingUnderAnyName() {
        Timeline t = timeline(limiter().enabled(false), api(TOKEN_BUCKET, "1/min"));
        t.on("api", "unknown").ask(5).admitted().settle(9);
        assertThat(t.limiter().reset("unknown", "alice")).isTrue();
        timeline(TOKEN_BUCKET, "1/min").hasLeft(1);
    }
}
