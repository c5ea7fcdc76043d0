package dev.ratelimit.contract;

import static dev.ratelimit.contract.Timeline.time;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Outcome;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Refusal;

/** Assertions on a decision, and the corrections that can follow it. */
record Verdict(RateLimiter limiter, Decision decision) {
    Verdict {
        assertThat(decision.degraded()).as("decided without the store").isFalse();
    }

    Verdict admitted() {
        assertThat(decision.allowed()).as("admitted, but: %s", decision).isTrue();
        assertThat(decision.refusal()).isNull();
        assertThat(decision.retryAfter()).isZero();
        return this;
    }

    Verdict heldFor(String delay) {
        assertThat(admitted().decision.delay()).as("delay").isEqualTo(time(delay));
        return this;
    }

    Verdict refused() {
        return refusedAs(Refusal.RATE_LIMITED);
    }

    Verdict refusedFor(String retryAfter) {
        assertThat(refused().decision.retryAfter()).as("retry after").isEqualTo(time(retryAfter));
        return this;
    }

    Verdict neverFits() {
        assertThat(decision.retryAfter()).isZero();
        return refusedAs(Refusal.COST_EXCEEDS_LIMIT);
    }

    Verdict left(long remaining) {
        assertThat(decision.remaining()).as("remaining").isEqualTo(remaining);
        return this;
    }

    Verdict wholeIn(String resetAfter) {
        assertThat(decision.resetAfter()).as("reset after").isEqualTo(time(resetAfter));
        return this;
    }

    /** Which policy and limit the figures describe. */
    Verdict by(String policy, String limit) {
        assertThat(decision.budget().policy().name()).isEqualTo(policy);
        assertThat(decision.budget().limit()).hasToString(limit);
        return this;
    }

    Verdict banned(boolean banned) {
        assertThat(decision.budget().banned()).as("banned").isEqualTo(banned);
        return this;
    }

    Verdict counted(Outcome outcome) {
        assertThat(decision.outcome()).isEqualTo(outcome);
        return this;
    }

    Verdict settle(long cost) {
        limiter.settle(decision, cost);
        return this;
    }

    Verdict refund() {
        limiter.refund(decision);
        return this;
    }

    Verdict ends(Ending ending) {
        limiter.finish(decision, ending);
        return this;
    }

    private Verdict refusedAs(Refusal refusal) {
        assertThat(decision.allowed()).as("refused, but: %s", decision).isFalse();
        assertThat(decision.refusal()).isEqualTo(refusal);
        return this;
    }
}
