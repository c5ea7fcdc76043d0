package dev.ratelimit.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** Keeps a run's tables and failures until they are published, so that a trial run changes no page. */
final class Figures {
    private static final Path SAVED = Path.of("target", "figures");
    private static final Path DOCS = Path.of("..", "docs");
    private static final String FAILED = "**Failed:** ";

    private static final List<String> failures = new CopyOnWriteArrayList<>();
    private static int failuresBeforeSection;

    private Figures() {}

    static void beginSection() {
        failuresBeforeSection = failures.size();
    }

    static void fail(String what, Throwable cause) {
        failures.add(what + ": " + cause);
        System.err.println(FAILED + what);
        cause.printStackTrace();
    }

    static List<String> failures() {
        return List.copyOf(failures);
    }

    /** The section's failures go under its tables, since a contender that dropped out may have been the fastest. */
    static void save(String name, String tables) throws IOException {
        StringBuilder text = new StringBuilder(tables);
        failures.stream().skip(failuresBeforeSection).forEach(failure -> text.append("\n" + FAILED + failure + "\n"));
        System.out.println("## " + name + "\n\n" + text);
        saveFile(name + ".md", text.toString());
    }

    static void saveFile(String file, String content) throws IOException {
        Files.writeString(Files.createDirectories(SAVED).resolve(file), content);
    }

    /** Copies the charts to the manual, and each table to between its two markers in the performance page. */
    static void publish() throws IOException {
        try (Stream<Path> files = Files.list(SAVED)) {
            for (Path file : files.sorted().toList()) {
                String name = file.getFileName().toString();
                try {
                    if (name.endsWith(".md")) {
                        insert(name.replace(".md", ""), Files.readString(file));
                    } else {
                        Files.copy(file, DOCS.resolve(name), StandardCopyOption.REPLACE_EXISTING);
                    }
                } catch (IOException e) {
                    failures.add(name + ": " + e.getMessage());
                }
            }
        }
    }

    private static void insert(String name, String tables) throws IOException {
        if (tables.contains(FAILED)) {
            throw new IOException("its section failed");
        }
        Path page = DOCS.resolve("performance.md");
        String text = Files.readString(page);
        String opening = "<!-- " + name + " -->\n";
        int from = text.indexOf(opening);
        int to = text.indexOf("<!-- /" + name + " -->");
        if (from < 0 || to < from) {
            throw new IOException(page + " has no markers for it");
        }
        Files.writeString(page, text.substring(0, from) + opening + tables + text.substring(to));
    }
}
