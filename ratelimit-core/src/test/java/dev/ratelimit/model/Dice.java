package dev.ratelimit.model;

import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.SLIDING_WINDOW;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Count;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Seeded choices that favour the ends of each range. */
final class Dice {
    private final Random random;

    Dice(long seed) {
        // The first numbers of neighbouring seeds are alike, so the seeds are spread out.
        random = new Random(seed * 0x9E3779B97F4A7C15L);
    }

    boolean oneIn(int chances) {
        return random.nextInt(chances) == 0;
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    long evenly(long least, long most) {
        return random.nextLong(least, most + 1);
    }

    /** Either end, or a number of any magnitude between them. */
    long between(long least, long most) {
        return switch (random.nextInt(8)) {
            case 0 -> least;
            case 1 -> most;
            case 2, 3 -> evenly(least, most);
            default -> least + (long) Math.pow(most - least + 1.0, random.nextDouble()) - 1;
        };
    }

    /** A policy with two plans, whose limits share their periods and so their usage. */
    Policy policy(String name, Algorithm algorithm) {
        long millis = oneIn(6) ? TimeUnit.DAYS.toMillis(1) : between(10, TimeUnit.DAYS.toMillis(366));
        List<String> periods = new ArrayList<>(List.of(millis + "ms"));
        if (oneIn(4)) {
            periods.add(oneIn(2) ? "month" : millis == 10 ? "s" : millis - 1 + "ms");
        }
        Policy.Builder policy = Policy.named(name)
                .algorithm(algorithm)
                .limit(limits(algorithm, periods))
                .plan("silver", limits(algorithm, periods))
                .plan("gold", limits(algorithm, periods))
                .count(oneIn(5) ? Count.FAILURES : Count.COST)
                .mode(oneIn(12) ? Mode.SHADOW : Mode.ENFORCE)
                .ban(Duration.ofMillis(oneIn(8) ? between(1, millis) : 0))
                .maxWait(Duration.ofMillis(algorithm.canThrottle() && !oneIn(3) ? between(1, millis) : 0));
        if (periods.contains("month")) {
            policy.zone(ZoneId.of(algorithm == SLIDING_WINDOW ? "Asia/Kathmandu" : "Europe/Berlin"));
        }
        return policy.build();
    }

    private String[] limits(Algorithm algorithm, List<String> periods) {
        long most = oneIn(2) ? 20 : algorithm == SLIDING_LOG ? 100_000 : Limit.MAX_TOKENS;
        Stream<String> concurrency = oneIn(5) ? Stream.of(evenly(1, 4) + " concurrent") : Stream.empty();
        Stream<String> rates = periods.stream().map(period -> {
            long tokens = between(1, most);
            boolean burst = algorithm == TOKEN_BUCKET && !period.equals("month") && oneIn(2);
            return tokens + "/" + period + (burst ? " burst " + between(1, Math.min(most, 5 * tokens)) : "");
        });
        return Stream.concat(rates, concurrency).toArray(String[]::new);
    }
}
