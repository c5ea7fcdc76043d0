package dev.ratelimit.bench;

/** A limiter, set up for some tiers. */
interface Contender extends AutoCloseable {
    String OURS = "ratelimit";

    /** What a response's headers need. */
    record Verdict(boolean allowed, long remaining, long waitSeconds) {}

    /** Decides one request, given its caller on each tier. */
    Verdict decide(String[] callers);

    @Override
    void close();
}
