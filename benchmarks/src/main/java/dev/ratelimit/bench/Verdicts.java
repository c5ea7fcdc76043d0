package dev.ratelimit.bench;

/** Checks one contender's verdicts over all of its rounds, so that no figure comes from a limiter that does not limit. */
final class Verdicts {
    private final long beganNanos = System.nanoTime();
    private final boolean flood;
    private long admitted;

    Verdicts(boolean flood) {
        this.flood = flood;
    }

    void check(long requests, long refused) {
        admitted += requests - refused;
        if (!flood && refused > 0) {
            throw new IllegalStateException(refused + " of " + requests + " requests within the limit were refused");
        }
        if (flood) {
            Tier tier = Scenario.FLOOD.tiers.get(0);
            // Gateway counts in whole seconds, so it can be two refills ahead.
            double seconds = (System.nanoTime() - beganNanos) / 1e9 + 2;
            long burst = tier.callerCount() * tier.limit().tokens();
            if (admitted < burst * 0.95
                    || admitted > burst * (1 + seconds / tier.limit().period().toSeconds())) {
                throw new IllegalStateException(admitted + " requests of a flood were admitted in " + seconds + " s");
            }
        }
    }
}
