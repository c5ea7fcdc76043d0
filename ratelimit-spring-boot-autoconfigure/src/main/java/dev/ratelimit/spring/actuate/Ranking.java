package dev.ratelimit.spring.actuate;

import dev.ratelimit.Outcome;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/** Orders policies or routes by how much an operator needs to see them. */
final class Ranking {
    private record Ranked<T>(T item, long refusals, long inShadow, long requests) {}

    private Ranking() {}

    /** By the refusals of the last 15 minutes, then by those in shadow, and then by the requests. */
    static <T> List<T> mostRefusedFirst(Collection<T> items, Function<T, Figures> figuresOf) {
        return items.stream()
                .map(item -> {
                    Figures figures = figuresOf.apply(item);
                    return new Ranked<>(
                            item,
                            recent(figures, Outcome.REJECTED),
                            recent(figures, Outcome.SHADOW_REJECTED),
                            recent(figures, Outcome.values()));
                })
                .sorted(Comparator.<Ranked<T>>comparingLong(Ranked::refusals)
                        .thenComparingLong(Ranked::inShadow)
                        .thenComparingLong(Ranked::requests)
                        .reversed())
                .map(Ranked::item)
                .toList();
    }

    @SuppressWarnings("EnumOrdinal") // The ordinals index the figures' arrays.
    private static long recent(Figures figures, Outcome... outcomes) {
        return Arrays.stream(outcomes)
                .mapToLong(outcome ->
                        Arrays.stream(figures.steps()[outcome.ordinal()]).sum())
                .sum();
    }
}
