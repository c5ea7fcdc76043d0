package dev.ratelimit.bench;

import java.io.IOException;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** Us against the peers on each scenario, as tables and a chart. Exact and tolerant figures are kept apart. */
final class Comparison {
    private static final int ROW_PIXELS = 20;
    private static final int LABEL_PIXELS = 170;
    private static final int BAR_PIXELS = 420;

    private final Map<Scenario, List<Result>> results = new EnumMap<>(Scenario.class);

    void add(Scenario scenario, List<Result> raced) {
        results.put(scenario, raced);
    }

    String exact(String chartFile) throws IOException {
        Map<Scenario, List<Result>> exact = new EnumMap<>(Scenario.class);
        results.forEach((scenario, raced) -> exact.put(
                scenario,
                raced.stream().filter(result -> result.role().isExact()).toList()));
        Figures.saveFile(chartFile, chart(exact));
        Table summary = summary(Contender.OURS, "Ratio to Bucket4j's best mode");
        Table details = new Table("Scenario", "Contender", Result.COLUMNS);
        exact.forEach((scenario, raced) -> {
            summarise(
                    summary,
                    scenario,
                    raced,
                    Role.MAIN,
                    ours -> Table.ratio(
                            ours.perSecond(), fastestPeer(raced, "Bucket4j").perSecond()));
            raced.forEach(result -> details.row(scenario.shortTitle(), result.name(), result.cells()));
        });
        return summary + "\n![Requests per second, by scenario and contender](" + chartFile + ")\n\n" + details;
    }

    /** The fastest peer may be an exact one here too. */
    String tolerant() {
        Table summary = summary(Tolerant.NAME, "Decisions and reports sent to Redis for each request");
        Table details = new Table("Scenario", "Contender", Result.COLUMNS);
        results.forEach((scenario, raced) -> {
            summarise(summary, scenario, raced, Role.TOLERANT, ours -> Result.figure(ours.sentPerRequest()));
            raced.stream()
                    .filter(result -> !result.role().isExact())
                    .forEach(result -> details.row(scenario.shortTitle(), result.name(), result.cells()));
        });
        return summary + "\n" + details;
    }

    private static Table summary(String ours, String ownColumn) {
        return new Table("Scenario", ours, "Fastest peer", "Ratio", ownColumn, "Redis CPU to the fastest peer's");
    }

    private static void summarise(
            Table summary, Scenario scenario, List<Result> raced, Role ourRole, Function<Result, String> ownCell) {
        raced.stream().filter(result -> result.role() == ourRole).forEach(ours -> {
            Result peer = fastestPeer(raced, "");
            summary.row(
                    scenario.title,
                    Result.figure(ours.perSecond()) + "/s",
                    peer.name() + ", " + Result.figure(peer.perSecond()) + "/s",
                    "**" + Table.ratio(ours.perSecond(), peer.perSecond()) + "**",
                    ownCell.apply(ours),
                    Table.ratio(ours.redisMicrosPerDecision(), peer.redisMicrosPerDecision()));
        });
    }

    private static Result fastestPeer(List<Result> raced, String prefix) {
        return raced.stream()
                .filter(result -> result.role().isPeer() && result.name().startsWith(prefix))
                .max(Comparator.comparingDouble(Result::perSecond))
                .orElseThrow();
    }

    /** Each scenario has its own scale, which starts at zero. */
    private static String chart(Map<Scenario, List<Result>> results) {
        StringBuilder shapes = new StringBuilder();
        int y = 8;
        for (Map.Entry<Scenario, List<Result>> entry : results.entrySet()) {
            y += ROW_PIXELS;
            shapes.append(text(12, y, "font-weight=\"bold\"", entry.getKey().title));
            double longest = entry.getValue().stream()
                    .mapToDouble(Result::perSecond)
                    .max()
                    .orElseThrow();
            for (Result result : entry.getValue()) {
                y += ROW_PIXELS;
                long width = Math.max(1, Math.round(BAR_PIXELS * result.perSecond() / longest));
                String colour = result.name().startsWith(Contender.OURS) ? "#1f6feb" : "#afb8c1";
                shapes.append(text(LABEL_PIXELS - 8, y, "text-anchor=\"end\"", result.name()))
                        .append(String.format(
                                Locale.ROOT,
                                "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"14\" fill=\"%s\"/>%n",
                                LABEL_PIXELS,
                                y - 12,
                                width,
                                colour))
                        .append(text(LABEL_PIXELS + width + 6, y, "", Result.figure(result.perSecond()) + "/s"));
            }
            y += ROW_PIXELS / 2;
        }
        return "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"700\" height=\"" + (y + 8)
                + "\" font-family=\"sans-serif\" font-size=\"13\" fill=\"#1f2328\">\n"
                + "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n" + shapes + "</svg>\n";
    }

    private static String text(long x, int y, String attributes, String content) {
        return "<text x=\"" + x + "\" y=\"" + y + "\" " + attributes + ">" + content + "</text>\n";
    }
}
