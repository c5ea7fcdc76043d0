package dev.ratelimit.spring.actuate;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rows of counters by name, as a page holds them: a line for each, with its counts, a tab and the name. */
final class CountsPage {
    /** Past this, the rows that were added to longest ago go, such as those of policies that no longer exist. */
    private static final int MAX_ROWS = 1000;

    private static final Pattern LINE = Pattern.compile("((?:\\d{0,18},)*+)\t(.*)");

    private final int width;
    private final Map<String, long[]> rows = new LinkedHashMap<>();

    CountsPage(int width) {
        this.width = width;
    }

    /** A damaged line is left out. */
    static CountsPage parse(String text, int width) {
        CountsPage page = new CountsPage(width);
        text.lines().map(LINE::matcher).filter(Matcher::matches).forEach(line -> {
            String[] counts = line.group(1).split(",", -1);
            Arrays.setAll(
                    page.row(line.group(2)),
                    i -> i >= counts.length || counts[i].isEmpty() ? 0 : Long.parseLong(counts[i]));
        });
        return page;
    }

    /** The counters under a name, which may be changed. */
    long[] row(String name) {
        return rows.computeIfAbsent(PageText.field(name), absent -> new long[width]);
    }

    boolean isEmpty() {
        return rows.isEmpty();
    }

    String addTo(String stored) {
        CountsPage sum = parse(stored, width);
        rows.forEach((name, counts) -> {
            long[] before = Objects.requireNonNullElse(sum.rows.remove(name), new long[width]);
            Arrays.setAll(sum.row(name), i -> before[i] + counts[i]);
        });
        StringBuilder text = new StringBuilder();
        sum.rows.entrySet().stream()
                .skip(Math.max(0, sum.rows.size() - MAX_ROWS))
                .forEach(row -> {
                    Arrays.stream(row.getValue())
                            .forEach(count ->
                                    text.append(count == 0 ? "" : count).append(','));
                    text.append('\t').append(row.getKey()).append('\n');
                });
        return text.toString();
    }
}
