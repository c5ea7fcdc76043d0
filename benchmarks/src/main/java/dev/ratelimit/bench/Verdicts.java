package dev.ratelimit.bench;

import java.util.concurrent.atomic.AtomicLong;

/** Checks one contender's verdicts over all of its rounds, so that no figure comes from a limiter that does not limit. */
@FunctionalInterface
interface Verdicts {
    Verdicts ALL_ADMITTED = (requests, refused) ->
            require(refused == 0, refused + " of " + requests + " requests within the limit were refused");

    Verdicts ALL_REFUSED = (requests, refused) -> require(refused == requests, requests - refused + " were admitted");

    void check(long requests, long refused);

    static Verdicts of(Scenario scenario) {
        if (scenario != Scenario.FLOOD) {
            return ALL_ADMITTED;
        }
        Tier tier = scenario.tiers.get(0);
        long burst = tier.callerCount() * tier.limit().tokens();
        long beganNanos = System.nanoTime();
        AtomicLong admittedSoFar = new AtomicLong();
        return (requests, refused) -> {
            long admitted = admittedSoFar.addAndGet(requests - refused);
            // Gateway counts in whole seconds, so it can be two refills ahead.
            double seconds = (System.nanoTime() - beganNanos) / 1e9 + 2;
            double most = burst * (1 + seconds / tier.limit().period().toSeconds());
            require(
                    admitted >= burst * 0.95 && admitted <= most,
                    admitted + " requests of a flood were admitted in " + seconds + " s");
        };
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalStateException(otherwise);
        }
    }
}
