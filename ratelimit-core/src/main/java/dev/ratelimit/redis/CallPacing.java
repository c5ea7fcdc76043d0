package dev.ratelimit.redis;

/** Decides when the jobs that have gathered are worth another call. Its user guards it. */
final class CallPacing {
    /** Holds Redis for about a millisecond. */
    static final int MAX_WORK = 200;

    /** About what a call costs this instance and Redis together, whatever it carries. */
    private static final long CALL_NANOS = 100_000;

    /** Also bounds the harm while only slow trips have been seen, as in a JVM that has just started. */
    private static final int MAX_DISTANCE = 16;

    /** Keeps Redis busy, and bounds what is in doubt when it falls silent. */
    static final int MAX_WORK_IN_FLIGHT = 5 * MAX_WORK;

    /** So few jobs gain less from sharing a call than they lose by waiting for one. */
    private static final int LIGHT_WORK = 4;

    /** Under heavy load a small call now and then is chance, so the load is light only after this many in a row. */
    private static final int LIGHT_CALLS = 16;

    private int workInFlight;
    private int lightCalls;
    private int longRewritesInFlight;
    private long shortestTripNanos = Long.MAX_VALUE;

    /** How many calls' cost one round trip is worth: 0 on loopback, and about 12 across zones. */
    private long distance;

    /**
     * Near Redis, waiting for the call in flight is cheaper than making another, unless the load is light. Far from it,
     * waiting costs a round trip, so the jobs in flight are spread over about {@code distance} calls: at 12, the first
     * twelve leave one by one, and with 60 in flight the next five leave together. Rewriting a long log takes Redis
     * milliseconds for each call, however many refunds it has, so nothing is sent behind that.
     */
    boolean isWorthAnotherCall(int queuedWork) {
        boolean isLight = lightCalls == LIGHT_CALLS && workInFlight + queuedWork <= LIGHT_WORK;
        return (isLight || queuedWork >= MAX_WORK || workInFlight < queuedWork * distance)
                && workInFlight < MAX_WORK_IN_FLIGHT
                && longRewritesInFlight == 0;
    }

    void sent(BatchCall call) {
        workInFlight += call.work;
        lightCalls = workInFlight <= LIGHT_WORK ? Math.min(lightCalls + 1, LIGHT_CALLS) : 0;
        longRewritesInFlight += call.rewritesLongLog ? 1 : 0;
    }

    void ended(BatchCall call) {
        workInFlight -= call.work;
        longRewritesInFlight -= call.rewritesLongLog ? 1 : 0;
    }

    void timed(long tripNanos) {
        shortestTripNanos = Math.min(shortestTripNanos, tripNanos);
        distance = Math.min(shortestTripNanos / CALL_NANOS, MAX_DISTANCE);
    }
}
