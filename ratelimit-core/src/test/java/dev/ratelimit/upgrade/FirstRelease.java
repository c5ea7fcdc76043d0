package dev.ratelimit.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** The release that defined stored format 1, compiled from this repository's history and loaded apart. */
final class FirstRelease extends URLClassLoader {
    private static final String COMMIT = "52d024bb90cce2308fba50027c390bf177610665";

    private FirstRelease(URL... roots) {
        super(roots, FirstRelease.class.getClassLoader());
    }

    static FirstRelease buildIn(Path directory) throws IOException, InterruptedException {
        Path archive = directory.resolve("sources.tar");
        run("git", "-C", "..", "archive", "-o", archive.toString(), COMMIT + ":ratelimit-core/src/main");
        run("tar", "-xf", archive.toString(), "-C", directory.toString());
        Path classes = directory.resolve("resources");
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-encoding", "UTF-8", "-d", classes.toString()));
        try (Stream<Path> files = Files.walk(directory.resolve("java"))) {
            files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(arguments::add);
        }
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new)))
                .as("the compiler's status")
                .isZero();
        return new FirstRelease(
                classes.toUri().toURL(),
                ApiInstance.class.getProtectionDomain().getCodeSource().getLocation());
    }

    Instance start(Instance.Settings settings) throws ReflectiveOperationException {
        return (Instance) loadClass(ApiInstance.class.getName())
                .getConstructor(Instance.Settings.class)
                .newInstance(settings);
    }

    /** Never falls back on the current release's classes. */
    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("dev.ratelimit.") || name.startsWith(Instance.class.getName())) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        return loaded == null ? findClass(name) : loaded;
    }

    @Override
    public URL getResource(String name) {
        return name.startsWith("dev/ratelimit/") ? findResource(name) : super.getResource(name);
    }

    private static void run(String... command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor())
                .as("%s, which needs a clone with its history: %s", List.of(command), output)
                .isZero();
    }
}
