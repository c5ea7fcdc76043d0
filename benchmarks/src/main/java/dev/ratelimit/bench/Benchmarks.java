package dev.ratelimit.bench;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Runs the sections named as arguments, or all. The one argument {@code publish} copies their figures to the manual.
 */
public final class Benchmarks {
    private Benchmarks() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        if (List.of(arguments).equals(List.of("publish"))) {
            Figures.publish();
        } else {
            try (BenchRedis redis = new BenchRedis()) {
                Map<String, Callable<String>> sections = sections(redis);
                List<String> chosen = arguments.length == 0 ? List.copyOf(sections.keySet()) : List.of(arguments);
                if (!sections.keySet().containsAll(chosen)) {
                    throw new IllegalArgumentException("The sections are " + sections.keySet());
                }
                run(sections, chosen);
            }
        }
        Figures.failures().forEach(failure -> System.err.println("Failed: " + failure));
        // Also ends what a failed section left running.
        System.exit(Figures.failures().isEmpty() ? 0 : 1);
    }

    /** The most important come first, since a run that is out of time leaves out the last. */
    private static Map<String, Callable<String>> sections(BenchRedis redis) {
        ApiSections api = new ApiSections(redis);
        HttpSections http = new HttpSections(redis);
        ToleranceSections tolerance = new ToleranceSections(redis);
        VariantSections variants = new VariantSections(redis);
        MethodSections methods = new MethodSections(redis);
        Map<String, Callable<String>> sections = new LinkedHashMap<>();
        sections.put("api", api::throughput);
        sections.put("http", http::throughput);
        sections.put("webflux", http::webFlux);
        sections.put("http-virtual-threads", http::onVirtualThreads);
        sections.put("latency", api::latency);
        sections.put("distance", variants::distance);
        sections.put("distance-tolerant", tolerance::distance);
        sections.put("zipf", tolerance::zipf);
        sections.put("excess", new Excess(redis)::measure);
        sections.put("start-up", http::startUp);
        sections.put("invented-keys", api::inventedKeys);
        sections.put("methods", methods::annotations);
        sections.put("outgoing", methods::outgoing);
        sections.put("concurrency", new Concurrency(redis)::measure);
        sections.put("clients", variants::clients);
        sections.put("cluster", VariantSections::cluster);
        sections.put("catch-up", CatchUp::measure);
        sections.put("overrides", new ManyOverrides(redis)::measure);
        sections.put("http-security", http::behindSecurity);
        sections.put("threads", variants::threads);
        sections.put("virtual-threads", VirtualThreads::inAnotherJvm);
        sections.put("algorithms", variants::algorithms);
        sections.put("redis-memory", api::memory);
        sections.put("callers", variants::callers);
        sections.put("accuracy", Accuracy::slidingWindow);
        sections.put("memory-store", MicroSections::memoryStore);
        sections.put("gate", MicroSections::gate);
        return sections;
    }

    private static void run(Map<String, Callable<String>> sections, List<String> chosen)
            throws IOException, InterruptedException {
        long deadline = System.nanoTime() + Pace.LONGEST_RUN.toNanos();
        for (int i = 0; i < chosen.size(); i++) {
            String name = chosen.get(i);
            long began = System.nanoTime();
            Figures.beginSection();
            FutureTask<String> section = new FutureTask<>(Objects.requireNonNull(sections.get(name)));
            new Thread(section, name).start();
            try {
                Figures.save(name, section.get(deadline - began, TimeUnit.NANOSECONDS));
            } catch (ExecutionException e) {
                Figures.fail(name, Objects.requireNonNullElse(e.getCause(), e));
                Figures.save(name, "");
            } catch (TimeoutException e) {
                Figures.fail("No time was left for " + String.join(" ", chosen.subList(i, chosen.size())), e);
                ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
                return;
            }
            System.err.println(name + " took " + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began) + " s\n");
        }
    }
}
