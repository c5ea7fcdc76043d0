package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Reads the fleet's refusals of the last day, newest first. */
final class RefusalHistory {
    /** Keeps each call short, since decisions share the connection and Redis's one thread. */
    private static final int PAGES_PER_READ = 30;

    record Found(Instant at, RefusalPage.Row row) {}

    /** The rows of whole minutes. {@code next} is where to go on, or null if the day has no more. */
    record Result(List<Found> found, @Nullable Instant next) {}

    private final FleetPages pages;
    private final Clock clock;

    RefusalHistory(FleetPages pages, Clock clock) {
        this.pages = pages;
        this.clock = clock;
    }

    /**
     * Goes back until it has enough rows.
     *
     * @param words of which each wanted row's page holds one, so that Redis need send no others
     */
    Result search(List<String> words, Predicate<RefusalPage.Row> wanted, @Nullable Instant before, int enough) {
        pages.flush();
        Instant now = clock.instant();
        // Another instance's clock may be ahead.
        Instant end = before == null || before.isAfter(now) ? now.plusSeconds(60) : before;
        long oldest = minuteOf(now.minus(RefusalRecorder.HISTORY));
        List<Found> found = new ArrayList<>();
        for (long newest = minuteOf(end); newest >= oldest; newest -= PAGES_PER_READ) {
            long[] minutes = LongStream.iterate(newest, minute -> minute >= oldest, minute -> minute - 1)
                    .limit(PAGES_PER_READ)
                    .toArray();
            List<String> texts = pages.read(
                    Arrays.stream(minutes).mapToObj(RefusalRecorder::pageOf).toList(), words);
            for (int i = 0; i < minutes.length; i++) {
                Instant start = Instant.ofEpochSecond(minutes[i] * 60);
                List<Found> ofMinute = RefusalPage.parse(texts.get(i)).stream()
                        .filter(wanted)
                        .map(row -> new Found(start.plusSeconds(row.second()), row))
                        .filter(each -> each.at().isBefore(end))
                        .sorted(Comparator.comparing(Found::at).reversed())
                        .toList();
                found.addAll(ofMinute);
                if (found.size() >= enough) {
                    return new Result(found, start);
                }
            }
        }
        return new Result(found, null);
    }

    /** The caller as it was when the policy last refused it, on any instance. */
    Optional<Caller> callerWith(Policy policy, String fingerprint) {
        Predicate<RefusalPage.Row> wanted = row -> row.fingerprint().equals(fingerprint) && isOn(policy, row);
        return search(List.of(fingerprint), wanted, null, 1).found().stream()
                .findFirst()
                .map(Found::row)
                .map(row -> {
                    RefusalPage.Cause cause = row.cause();
                    Caller caller = Caller.byFingerprint(fingerprint, row.shard(), row.groups())
                            .withPlan(cause.plan().isEmpty() ? null : cause.plan());
                    return cause.ownLimits().isEmpty()
                            ? caller
                            : caller.withLimitsFor(policy.name(), cause.ownLimits());
                });
    }

    static boolean isOn(Policy policy, RefusalPage.Row row) {
        return row.cause().policy().equals(PageText.field(policy.id()));
    }

    private static long minuteOf(Instant instant) {
        return Math.floorDiv(instant.getEpochSecond(), 60);
    }
}
