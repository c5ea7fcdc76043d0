package dev.ratelimit.redis;

import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads Redis's errors, which each client wraps in exceptions of its own. */
final class Failures {
    private Failures() {}

    static boolean mention(Throwable failure, String errorCode) {
        return messages(failure).anyMatch(message -> message.contains(errorCode));
    }

    /** One line for the log. */
    static String describe(Throwable failure) {
        String causes = messages(failure).distinct().collect(Collectors.joining(": "));
        String remedy =
                mention(failure, "MOVED ") ? ". This is a Redis Cluster: set spring.data.redis.cluster.nodes" : "";
        return causes.replaceAll("\\s+", " ") + remedy;
    }

    private static Stream<String> messages(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .filter(cause -> !(cause instanceof CompletionException))
                .map(cause -> Objects.requireNonNullElse(
                        cause.getMessage(), cause.getClass().getSimpleName()));
    }
}
