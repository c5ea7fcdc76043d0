package dev.ratelimit.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Runs the sections named as arguments, or all, and writes each between its two markers in the performance page. */
public final class Benchmarks {
    static final Path DOCS = Path.of("..", "docs");

    private Benchmarks() {}

    public static void main(String[] arguments) throws Exception {
        try (BenchRedis redis = new BenchRedis()) {
            Map<String, Callable<String>> sections = sections(redis);
            List<String> chosen = arguments.length == 0 ? List.copyOf(sections.keySet()) : List.of(arguments);
            if (!sections.keySet().containsAll(chosen)) {
                throw new IllegalArgumentException("The sections are " + sections.keySet());
            }
            for (Map.Entry<String, Callable<String>> section : sections.entrySet()) {
                if (chosen.contains(section.getKey())) {
                    write(section.getKey(), section.getValue().call());
                }
            }
        }
    }

    private static Map<String, Callable<String>> sections(BenchRedis redis) {
        Map<String, Callable<String>> sections = new LinkedHashMap<>();
        ApiSections api = new ApiSections(redis);
        sections.put("api", api::throughput);
        sections.put("latency", api::latency);
        sections.put("redis-memory", api::memory);
        VariantSections variants = new VariantSections(redis);
        sections.put("algorithms", variants::algorithms);
        sections.put("threads", variants::threads);
        sections.put("virtual-threads", VirtualThreads::inAnotherJvm);
        sections.put("distance", variants::distance);
        sections.put("callers", variants::callers);
        sections.put("clients", variants::clients);
        sections.put("cluster", VariantSections::cluster);
        HttpSections http = new HttpSections(redis);
        sections.put("http", http::throughput);
        sections.put("http-security", http::behindSecurity);
        sections.put("start-up", http::startUp);
        sections.put("gate", MicroSections::gate);
        sections.put("memory-store", MicroSections::memoryStore);
        sections.put("accuracy", Accuracy::slidingWindow);
        return sections;
    }

    private static void write(String section, String figures) throws IOException {
        System.out.println(figures);
        Path page = DOCS.resolve("performance.md");
        String text = Files.readString(page);
        String opening = "<!-- " + section + " -->\n";
        int from = text.indexOf(opening);
        int to = text.indexOf("<!-- /" + section + " -->");
        if (from < 0 || to < from) {
            throw new IOException(page + " has no markers for the section " + section);
        }
        Files.writeString(page, text.substring(0, from) + opening + figures + text.substring(to));
    }
}
