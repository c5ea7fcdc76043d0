package dev.ratelimit.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.springframework.core.io.ClassPathResource;

/** Runs other processes. */
final class Programs {
    static final String THIS_JDK = System.getProperty("java.home");

    private Programs() {}

    /** Virtual threads need a later JDK than the project does. */
    static String jdk25() {
        String jdk = System.getenv("JDK25");
        if (jdk == null) {
            throw new IllegalStateException("Set JDK25 to the directory of a JDK 25, or name the other sections");
        }
        return jdk;
    }

    /** A command that runs a class on this class path, less the entries whose file names match {@code without}. */
    static List<String> java(String javaHome, String without, Class<?> main, List<String> arguments) {
        String classPath = Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !new File(entry).getName().matches(without))
                .collect(Collectors.joining(File.pathSeparator));
        List<String> command =
                new ArrayList<>(List.of(Path.of(javaHome, "bin", "java").toString()));
        command.addAll(List.of("-Xms2g", "-Xmx2g", "-cp", classPath, main.getName()));
        command.addAll(arguments);
        return command;
    }

    static String output(List<String> command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(command.get(0) + " failed: " + output);
        }
        return output;
    }

    static String resource(String name) {
        try {
            return new ClassPathResource(name).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
