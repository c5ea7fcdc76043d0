package dev.ratelimit.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Us against the peers on each scenario, as tables and a chart. Each list of results starts with ours. */
final class Comparison {
    private static final int ROW_PIXELS = 20;
    private static final int LABEL_PIXELS = 150;
    private static final int BAR_PIXELS = 440;

    private final Map<Scenario, List<Result>> results = new EnumMap<>(Scenario.class);

    void add(Scenario scenario, List<Result> raced) {
        results.put(scenario, raced);
    }

    String publish(String chartFile) throws IOException {
        Files.writeString(Benchmarks.DOCS.resolve(chartFile), chart());
        Table summary = new Table(
                "Scenario",
                Contender.OURS,
                "Fastest peer",
                "Ratio",
                "Ratio to Bucket4j's better mode",
                "Redis CPU to the fastest peer's");
        Table details = new Table("Scenario", "Contender", Result.COLUMNS);
        results.forEach((scenario, raced) -> {
            double ours = raced.get(0).perSecond();
            Result peer = fastestPeer(raced, "");
            summary.row(
                    scenario.title,
                    Result.figure(ours) + "/s",
                    peer.name() + ", " + Result.figure(peer.perSecond()) + "/s",
                    "**" + Table.ratio(ours, peer.perSecond()) + "**",
                    Table.ratio(ours, fastestPeer(raced, "Bucket4j").perSecond()),
                    Table.ratio(raced.get(0).redisMicrosPerDecision(), peer.redisMicrosPerDecision()));
            raced.forEach(result -> details.row(scenario.shortTitle(), result.name(), result.cells()));
        });
        return summary + "\n![Requests per second, by scenario and contender](" + chartFile + ")\n\n" + details;
    }

    private static Result fastestPeer(List<Result> raced, String prefix) {
        return raced.stream()
                .filter(result -> Contender.peers().containsKey(result.name()))
                .filter(result -> result.name().startsWith(prefix))
                .max(Comparator.comparingDouble(Result::perSecond))
                .orElseThrow();
    }

    /** Each scenario has its own scale, which starts at zero. */
    private String chart() {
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
                String colour = result.name().equals(Contender.OURS) ? "#1f6feb" : "#afb8c1";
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
