package dev.ratelimit.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Us against the peers, through a web server. */
final class HttpSections {
    private static final List<Scenario> SCENARIOS = List.of(Scenario.SPREAD, Scenario.TIERS, Scenario.FLOOD);
    private static final Set<Part> TOMCAT = Set.of(Part.TOMCAT);

    private final BenchRedis redis;

    HttpSections(BenchRedis redis) {
        this.redis = redis;
    }

    String throughput() throws Exception {
        Comparison comparison = new Comparison();
        try (Servers servers = new Servers(redis, TOMCAT, SCENARIOS)) {
            servers.addOurs();
            servers.addOursWithActuator();
            servers.addPeers(List.of(PeerMode.values()));
            servers.addNoLimiter();
            servers.addOursWithTolerance();
            servers.race(Pace.FULL).forEach(comparison::add);
        }
        Figures.save("http-tolerant", comparison.tolerant());
        return comparison.exact("performance-http.svg");
    }

    String webFlux() throws Exception {
        try (Servers servers = new Servers(redis, Set.of(Part.WEBFLUX), SCENARIOS)) {
            servers.addOurs();
            servers.addGatewayFilter();
            return tables(servers.race(Pace.FULL), ", on WebFlux");
        }
    }

    /** Gateway is the fastest peer on platform threads, and each further one would take a JVM's warm-up. */
    String onVirtualThreads() throws Exception {
        try (Servers servers = new Servers(redis, TOMCAT, List.of(Scenario.SPREAD))) {
            servers.useVirtualThreads();
            servers.addOurs();
            servers.addPeers(List.of(PeerMode.GATEWAY));
            return tables(servers.race(Pace.FULL), ", on virtual threads");
        }
    }

    String behindSecurity() throws Exception {
        try (Servers servers =
                new Servers(redis, Set.of(Part.TOMCAT, Part.SECURITY), List.of(Scenario.README, Scenario.SPREAD))) {
            servers.addOurs();
            servers.addPeers(List.of(PeerMode.GATEWAY));
            return tables(servers.race(Pace.BRIEF), ", with Spring Security");
        }
    }

    String startUp() throws Exception {
        Set<Part> withStarter = Set.of(Part.TOMCAT, Part.STARTER, Part.DATA_REDIS);
        List<String> onRedis = Servers.ourProperties(redis, SCENARIOS);
        List<String> inMemory = new ArrayList<>(onRedis);
        inMemory.add("ratelimit.store=memory");
        Map<String, List<Double>> seconds = new LinkedHashMap<>();
        for (int round = 0; round < Pace.BRIEF.rounds(); round++) {
            timeStart(seconds, "Without the starter or Spring Data Redis", TOMCAT, List.of());
            timeStart(seconds, "With the starter, in memory", Set.of(Part.TOMCAT, Part.STARTER), inMemory);
            timeStart(seconds, "With the starter, connected to Redis", Set.of(Part.TOMCAT, Part.STARTER), onRedis);
            timeStart(seconds, "With the starter and Spring Data Redis, connected", withStarter, onRedis);
        }
        Table table = new Table("Application", "Seconds to its first answer");
        seconds.forEach((name, rounds) -> table.row(name, Result.figure(Result.median(rounds))));
        return table.toString();
    }

    private static void timeStart(
            Map<String, List<Double>> seconds, String name, Set<Part> parts, List<String> properties)
            throws IOException, InterruptedException {
        long began = System.nanoTime();
        try (Server server = new Server(Programs.THIS_JDK, parts, properties)) {
            server.awaitAnswer();
            seconds.computeIfAbsent(name, first -> new ArrayList<>()).add((System.nanoTime() - began) / 1e9);
        }
    }

    private static String tables(Map<Scenario, List<Result>> results, String setUp) {
        return results.entrySet().stream()
                .map(raced -> Table.relativeToFirst(raced.getKey().shortTitle() + setUp, raced.getValue()))
                .collect(Collectors.joining("\n"));
    }
}
