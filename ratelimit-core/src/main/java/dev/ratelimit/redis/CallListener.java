package dev.ratelimit.redis;

/** Hears of each batch that Redis has answered. It must not block, and what it throws changes nothing. */
@FunctionalInterface
public interface CallListener {
    /**
     * Takes note of one script call.
     *
     * @param decisions the decisions and corrections that it carried
     * @param nanos the time from sending it to its reply
     */
    void called(int decisions, long nanos);
}
