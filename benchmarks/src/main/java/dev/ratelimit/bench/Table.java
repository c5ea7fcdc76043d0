package dev.ratelimit.bench;

import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** A Markdown table. A cell may hold several, with bars between them. */
final class Table {
    private final StringBuilder text = new StringBuilder();

    Table(String... headings) {
        row((Object[]) headings);
        long columns = text.chars().filter(c -> c == '|').count() - 1;
        text.append("|---".repeat((int) columns)).append("|\n");
    }

    void row(Object... cells) {
        text.append(Arrays.stream(cells).map(String::valueOf).collect(Collectors.joining(" | ", "| ", " |\n")));
    }

    /** A row for each result, with its rate as a ratio to the first one's. */
    static String relativeToFirst(String heading, List<Result> results) {
        return relativeTo(results.get(0), heading, results, "Rate to the first row's", Result::perSecond);
    }

    static String relativeTo(
            Result base, String heading, List<Result> results, String column, ToDoubleFunction<Result> figure) {
        Table table = new Table(heading, Result.COLUMNS, column);
        results.forEach(result -> table.row(
                result.name(), result.cells(), ratio(figure.applyAsDouble(result), figure.applyAsDouble(base))));
        return table.toString();
    }

    static String ratio(double value, double to) {
        return Result.figure(value / to) + "x";
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
