package dev.ratelimit.bench;

import java.time.Duration;

/** How many rounds a race has, and how long each is. {@code scripts/benchmark} describes the variables. */
record Pace(int rounds, Duration length) {
    static final Pace FULL = new Pace(setting("ROUNDS", 5, 1), Duration.ofMillis(setting("ROUND_MILLIS", 1000, 10)));

    /** For the tables that carry no target. */
    static final Pace BRIEF = new Pace((FULL.rounds + 1) / 2, FULL.length.dividedBy(2));

    static final Duration LONGEST_WARM_UP = Duration.ofSeconds(setting("WARM_UP_SECONDS", 30, 0));
    static final Duration LONGEST_RUN = Duration.ofMinutes(setting("MINUTES", 40, 1));

    private static int setting(String variable, int otherwise, int least) {
        String text = System.getenv().getOrDefault(variable, "" + otherwise);
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least) {
            throw new IllegalArgumentException(variable + " must be a whole number from " + least + ", not " + text);
        }
        return Integer.parseInt(text);
    }
}
