package dev.ratelimit.bench;

import dev.ratelimit.Limit;
import java.util.stream.IntStream;

/** One limit that each request meets, and the callers that requests are drawn from. */
record Tier(String name, Limit limit, int callerCount) {
    static final String BY_ADDRESS = "per-ip";
    static final String GLOBAL = "global";

    Tier(String name, String limit, int callerCount) {
        this(name, Limit.parse(limit), callerCount);
    }

    /** The starter's name for this kind of caller. */
    String key() {
        return name.equals(GLOBAL) ? "global" : name.equals(BY_ADDRESS) ? "ip" : "api-key";
    }

    String[] callers() {
        return IntStream.range(0, callerCount).mapToObj(this::caller).toArray(String[]::new);
    }

    /** {@code requests.lua} makes the same ids. */
    String caller(int number) {
        return switch (name) {
            case GLOBAL -> "";
            case BY_ADDRESS -> "198.18." + number / 256 + "." + number % 256;
            default -> "key-" + (1_000_000_000 + number);
        };
    }
}
