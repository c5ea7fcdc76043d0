package dev.ratelimit.spring.actuate;

import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The counts of all instances together: one page of totals, and one for each minute's steps. Their rows are named by
 * policy id, and their counters are in the order of {@code Outcome}, step by step.
 */
final class FleetTraffic {
    /** The row of the HTTP requests. No policy has an empty name. */
    static final String REQUESTS = "";

    private static final String TOTALS = "totals";
    private static final Duration TOTALS_LIFE = Duration.ofDays(1);
    private static final Duration STEPS_LIFE = RollingCounters.MEMORY.plusMinutes(2);
    private static final int STEPS_PER_PAGE = (int) Duration.ofMinutes(1).dividedBy(RollingCounters.STEP);
    private static final int PAGE_WIDTH = STEPS_PER_PAGE * Figures.OUTCOMES;

    private final Traffic traffic;
    private final Clock clock;
    private final Map<String, long[]> handedOver = new HashMap<>();

    FleetTraffic(Traffic traffic, Clock clock) {
        this.traffic = traffic;
        this.clock = clock;
    }

    /** What this instance has counted since the last call. */
    List<FleetPages.Addition> drain() {
        CountsPage totals = new CountsPage(Figures.OUTCOMES);
        Map<Long, CountsPage> minutes = new HashMap<>();
        drain(REQUESTS, traffic.overall(), totals, minutes);
        traffic.byPolicy().forEach((id, tally) -> drain(id, tally, totals, minutes));
        List<FleetPages.Addition> additions = new ArrayList<>();
        minutes.forEach(
                (minute, page) -> additions.add(new FleetPages.Addition(pageOf(minute), STEPS_LIFE, page::addTo)));
        if (!totals.isEmpty()) {
            additions.add(new FleetPages.Addition(TOTALS, TOTALS_LIFE, totals::addTo));
        }
        return additions;
    }

    /** The fleet's figures by row, with this instance's up to date. */
    Function<String, Figures> read(FleetPages pages) {
        pages.flush();
        long lastStep = stepNow();
        long firstStep = lastStep - RollingCounters.STEPS + 1;
        long firstMinute = Math.floorDiv(firstStep, STEPS_PER_PAGE);
        Stream<String> names =
                LongStream.rangeClosed(firstMinute, lastStep / STEPS_PER_PAGE).mapToObj(FleetTraffic::pageOf);
        List<String> texts = pages.read(Stream.concat(Stream.of(TOTALS), names).toList(), List.of());
        CountsPage totals = CountsPage.parse(texts.get(0), Figures.OUTCOMES);
        List<CountsPage> minutes = texts.stream()
                .skip(1)
                .map(text -> CountsPage.parse(text, PAGE_WIDTH))
                .toList();
        int skippedSteps = Math.floorMod(firstStep, STEPS_PER_PAGE);
        return row -> {
            long[] counts = minutes.stream()
                    .flatMapToLong(page -> Arrays.stream(page.row(row)))
                    .toArray();
            long[][] steps = new long[Figures.OUTCOMES][RollingCounters.STEPS];
            IntStream.range(0, Figures.OUTCOMES)
                    .forEach(outcome -> Arrays.setAll(
                            steps[outcome], step -> counts[(skippedSteps + step) * Figures.OUTCOMES + outcome]));
            return new Figures(totals.row(row), steps);
        };
    }

    /**
     * The totals tell how many outcomes are new since the last call, but not when they happened. They are the latest
     * ones, so they are taken from the newest step, then from the one before it, until none is left.
     */
    private void drain(String row, Tally tally, CountsPage totals, Map<Long, CountsPage> minutes) {
        long[] before = handedOver.getOrDefault(row, new long[Figures.OUTCOMES]);
        if (Arrays.equals(before, tally.totals())) {
            return;
        }
        long now = stepNow();
        Figures figures = tally.figures();
        handedOver.put(row, figures.totals());
        for (int outcome = 0; outcome < Figures.OUTCOMES; outcome++) {
            long left = figures.totals()[outcome] - before[outcome];
            totals.row(row)[outcome] = left;
            for (int ago = 0; ago < RollingCounters.STEPS && left > 0; ago++) {
                long count = Math.min(left, figures.steps()[outcome][RollingCounters.STEPS - 1 - ago]);
                if (count > 0) {
                    CountsPage page = minutes.computeIfAbsent(
                            Math.floorDiv(now - ago, STEPS_PER_PAGE), absent -> new CountsPage(PAGE_WIDTH));
                    page.row(row)[Math.floorMod(now - ago, STEPS_PER_PAGE) * Figures.OUTCOMES + outcome] = count;
                    left -= count;
                }
            }
        }
    }

    private long stepNow() {
        return clock.millis() / RollingCounters.STEP.toMillis();
    }

    private static String pageOf(long minute) {
        return "traffic." + minute;
    }
}
