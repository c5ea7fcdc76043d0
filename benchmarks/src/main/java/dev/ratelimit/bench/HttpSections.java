package dev.ratelimit.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Us against the peers, through Tomcat. */
final class HttpSections {
    static final List<Scenario> SCENARIOS = List.of(Scenario.SPREAD, Scenario.TIERS, Scenario.FLOOD);

    private static final String NO_LIMITER = "no limiter";

    private static final Duration ROUND = Duration.ofSeconds(2);

    private final BenchRedis redis;

    HttpSections(BenchRedis redis) {
        this.redis = redis;
    }

    String throughput() throws Exception {
        List<String> names = new ArrayList<>(List.of(Contender.OURS));
        names.addAll(Contender.peers().keySet());
        names.add(NO_LIMITER);
        Comparison comparison = new Comparison();
        race(names, Server.WITHOUT_SECURITY, SCENARIOS).forEach(comparison::add);
        return comparison.publish("performance-http.svg");
    }

    String behindSecurity() throws Exception {
        return race(List.of(Contender.OURS, "Gateway"), "", List.of(Scenario.SPREAD)).values().stream()
                .map(results -> Table.relativeToFirst("Spread, with Spring Security", results))
                .findFirst()
                .orElseThrow();
    }

    String startUp() throws Exception {
        List<String> inMemory = new ArrayList<>(ourProperties());
        inMemory.add("ratelimit.store=memory");
        String base = Server.WITHOUT_SECURITY;
        double[][] seconds = new double[3][Race.ROUNDS];
        for (int round = 0; round < Race.ROUNDS; round++) {
            seconds[0][round] = secondsToStart(base + "|" + Server.WITHOUT_STARTER, List.of());
            seconds[1][round] = secondsToStart(base, inMemory);
            seconds[2][round] = secondsToStart(base, ourProperties());
        }
        Table table = new Table("Application", "Seconds to its first answer");
        table.row("Without the starter or Spring Data Redis", Result.figure(Result.median(seconds[0])));
        table.row("With the starter, in memory", Result.figure(Result.median(seconds[1])));
        table.row("With the starter, connected to Redis", Result.figure(Result.median(seconds[2])));
        return table.toString();
    }

    private static double secondsToStart(String without, List<String> properties) throws Exception {
        try (Server server = new Server(without, properties)) {
            return server.startSeconds();
        }
    }

    private Map<Scenario, List<Result>> race(List<String> names, String without, List<Scenario> scenarios)
            throws Exception {
        redis.empty();
        Map<String, Server> servers = new LinkedHashMap<>();
        try {
            for (String name : names) {
                servers.put(name, start(name, without));
            }
            Map<Scenario, List<Result>> results = new LinkedHashMap<>();
            for (Scenario scenario : scenarios) {
                // Redisson keeps each key's rate in Redis, so that is not emptied between scenarios.
                Race race = redis.raceOnWhatIsThere();
                servers.forEach((name, server) -> {
                    boolean refusesAll = scenario == Scenario.FLOOD && name.equals(NO_LIMITER);
                    race.enter(name, server.load(scenario), refusesAll ? Verdicts.ALL_REFUSED : Verdicts.of(scenario));
                });
                results.put(scenario, race.run(ROUND));
                for (Map.Entry<String, Server> server : servers.entrySet()) {
                    server.getValue().checkAnswer(scenario, !server.getKey().equals(NO_LIMITER));
                }
            }
            return results;
        } finally {
            servers.values().forEach(Server::close);
        }
    }

    private Server start(String name, String without) throws IOException, InterruptedException {
        if (name.equals(Contender.OURS)) {
            return new Server(without, ourProperties());
        }
        List<String> properties =
                name.equals(NO_LIMITER) ? List.of("refuse-flood=true") : List.of("peer=" + name, redisProperty());
        return new Server(without + "|" + Server.WITHOUT_STARTER, properties);
    }

    private List<String> ourProperties() {
        List<String> properties = new ArrayList<>(List.of(
                redisProperty(),
                "spring.data.redis.client-type=lettuce",
                "ratelimit.namespace=application",
                "ratelimit.trusted-proxies=private"));
        for (Scenario scenario : SCENARIOS) {
            for (Tier tier : scenario.tiers) {
                String policy = "ratelimit.policies." + scenario.name().toLowerCase(Locale.ROOT) + "-" + tier.name();
                properties.add(policy + ".limit=" + tier.limit());
                properties.add(policy + ".paths=" + scenario.path());
                properties.add(policy + ".key=" + tier.key());
            }
        }
        return properties;
    }

    private String redisProperty() {
        return "spring.data.redis.url=redis://" + redis.uri().getHost() + ":"
                + redis.uri().getPort();
    }
}
