package dev.ratelimit.bench;

import dev.ratelimit.Limit;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One limit that each request meets, and the callers that requests are drawn from. */
record Tier(String name, Limit limit, int callerCount) {
    static final String BY_ADDRESS = "per-ip";
    static final String BY_USER = "quota";
    static final String GLOBAL = "global";

    /** Each request has a key that was never seen before. */
    static final String INVENTED = "invented";

    static final String KEY_HEADER = "X-API-Key";
    static final String ADDRESS_HEADER = "X-Forwarded-For";

    Tier(String name, String limit, int callerCount) {
        this(name, Limit.parse(limit), callerCount);
    }

    /** The starter's name for this kind of caller. */
    String key() {
        return switch (name) {
            case GLOBAL -> "global";
            case BY_ADDRESS -> "ip";
            case BY_USER -> "user";
            default -> "api-key";
        };
    }

    /** A request's caller, as a peer finds it. */
    @Nullable
    String callerFrom(Function<String, @Nullable String> headers) {
        return name.equals(GLOBAL) ? "" : headers.apply(name.equals(BY_ADDRESS) ? ADDRESS_HEADER : KEY_HEADER);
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
