package dev.ratelimit.bench;

/**
 * Checks one contender's verdicts over all of its rounds, so that no figure comes from a limiter that does not limit.
 */
@FunctionalInterface
interface Verdicts {
    Verdicts ALL_ADMITTED = (requests, refused) ->
            require(refused == 0, refused + " of " + requests + " requests within the limit were refused");

    Verdicts ALL_REFUSED = (requests, refused) -> require(refused == requests, requests - refused + " were admitted");

    void check(long requests, long refused);

    static Verdicts of(Scenario scenario) {
        return scenario.isFlood() ? new Flood(scenario.tiers.get(0)) : ALL_ADMITTED;
    }

    static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalStateException(otherwise);
        }
    }

    /** Every caller gets its burst and, in time, its refill, but no more. */
    final class Flood implements Verdicts {
        private final long burst;
        private final double periodNanos;
        private final long beganNanos = System.nanoTime();
        private long drainedNanos;
        private long asked;
        private long admitted;

        private Flood(Tier tier) {
            burst = tier.callerCount() * tier.limit().tokens();
            periodNanos = (double) tier.limit().period().toNanos();
        }

        @Override
        public void check(long requests, long refused) {
            long now = System.nanoTime();
            boolean wasDrained = isDrained();
            asked += requests;
            admitted += requests - refused;
            drainedNanos = wasDrained ? drainedNanos : now;
            // Redisson hands nothing back until a whole period has passed.
            boolean refilled = (now - drainedNanos) / periodNanos > 1.1;
            double least = refilled ? 1.5 * burst : isDrained() ? 0.95 * burst : 0;
            // Gateway counts in whole seconds, so it can be two refills ahead.
            double most = burst * (1 + (now - beganNanos + 2e9) / periodNanos);
            require(
                    admitted >= least && admitted <= most,
                    admitted + " requests of a flood were admitted, and not " + least + " to " + most);
        }

        private boolean isDrained() {
            return asked >= 2 * burst;
        }
    }
}
