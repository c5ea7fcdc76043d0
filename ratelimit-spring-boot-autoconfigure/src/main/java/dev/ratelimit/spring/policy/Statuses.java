package dev.ratelimit.spring.policy;

import dev.ratelimit.text.Names;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A set of HTTP statuses, written as {@code 304} or, for a whole class, as {@code 5xx}. */
public record Statuses(Set<Integer> codes) {
    public static final Statuses NONE = new Statuses(Set.of());

    /** Throws {@link IllegalArgumentException} with the remedy if a text is no status. */
    public static Statuses parse(List<String> texts) {
        return new Statuses(
                texts.stream().flatMap(text -> codesOf(text.strip()).boxed()).collect(Collectors.toUnmodifiableSet()));
    }

    public boolean contains(int status) {
        return !codes.isEmpty() && codes.contains(status);
    }

    private static IntStream codesOf(String text) {
        if (text.matches("[2-5][xX]{2}")) {
            int first = 100 * Integer.parseInt(text.substring(0, 1));
            return IntStream.range(first, first + 100);
        }
        if (text.matches("[2-5][0-9]{2}")) {
            return IntStream.of(Integer.parseInt(text));
        }
        throw new IllegalArgumentException(
                Names.quote(text) + " is not a status; write one from 200 to 599, or a class such as 5xx");
    }
}
