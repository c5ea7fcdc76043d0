package dev.ratelimit.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The servers of one race over HTTP. Each library has a JVM, in which a peer's modes take turns. */
final class Servers implements AutoCloseable {
    private static final String NO_LIMITER = "no limiter";

    private record Entry(String name, Role role, Server server, int mode, String header) {}

    private final BenchRedis redis;
    private final Set<Part> sharedParts;
    private final List<Scenario> scenarios;
    private final List<String> sharedProperties = new ArrayList<>();
    private final List<Entry> entries = new ArrayList<>();
    private String jdk = Programs.THIS_JDK;

    Servers(BenchRedis redis, Set<Part> sharedParts, List<Scenario> scenarios) {
        this.redis = redis;
        this.sharedParts = sharedParts;
        this.scenarios = scenarios;
        sharedProperties.add("scenarios=" + names(scenarios));
        redis.empty();
    }

    void useVirtualThreads() {
        jdk = Programs.jdk25();
        sharedProperties.add("spring.threads.virtual.enabled=true");
    }

    void addOurs() throws IOException {
        add(Contender.OURS, Role.MAIN, start(ourProperties(redis, scenarios), Part.STARTER, Part.DATA_REDIS));
    }

    /** Boot's own meters for each request are off, so that the row shows what our listeners cost. */
    void addOursWithActuator() throws IOException {
        List<String> properties = ourProperties(redis, scenarios);
        properties.add("management.endpoints.web.exposure.include=ratelimit");
        properties.add("management.observations.enable.all=false");
        add("ratelimit with Actuator", Role.ASIDE, start(properties, Part.STARTER, Part.DATA_REDIS, Part.ACTUATOR));
    }

    void addOursWithTolerance() throws IOException {
        List<String> properties = ourProperties(redis, scenarios);
        for (Scenario scenario : scenarios) {
            for (Tier tier : scenario.tiers) {
                properties.add(policy(scenario, tier) + ".tolerance=" + Math.round(100 * Tolerant.FRACTION) + "%");
            }
        }
        properties.add("count-sent=true");
        add(Tolerant.NAME, Role.TOLERANT, start(properties, Part.STARTER, Part.DATA_REDIS));
    }

    void addPeers(List<PeerMode> peers) throws IOException {
        for (List<PeerMode> modes : peers.stream()
                .collect(Collectors.groupingBy(PeerMode::library, LinkedHashMap::new, Collectors.toList()))
                .values()) {
            Server server = start(List.of("peers=" + names(modes), redis.property()));
            for (PeerMode mode : modes) {
                entries.add(new Entry(mode.title, mode.role(), server, modes.indexOf(mode), Server.REMAINING));
            }
        }
    }

    void addGatewayFilter() throws IOException {
        List<String> properties = List.of("gateway-filter=true", redis.property());
        entries.add(new Entry(
                "Gateway's RequestRateLimiter",
                Role.PEER,
                start(properties, Part.DATA_REDIS),
                0,
                "X-" + Server.REMAINING));
    }

    void addNoLimiter() throws IOException {
        entries.add(new Entry(NO_LIMITER, Role.ASIDE, start(List.of("refuse-flood=true")), 0, "Date"));
    }

    /** Redisson keeps each key's rate in Redis, so that is not emptied between scenarios. */
    Map<Scenario, List<Result>> race(Pace pace) throws InterruptedException {
        for (Entry entry : List.copyOf(entries)) {
            try {
                entry.server.awaitAnswer();
            } catch (IOException e) {
                Figures.fail(entry.name, e);
                entry.server.close();
                entries.remove(entry);
            }
        }
        Map<Scenario, List<Result>> results = new LinkedHashMap<>();
        for (Scenario scenario : scenarios) {
            List<Entry> racing = entries.stream()
                    .filter(entry -> entry.role.isExact() || !scenario.isFlood())
                    .toList();
            Race race = redis.raceOnWhatIsThere();
            racing.forEach(entry -> enter(race, entry, scenario));
            results.put(scenario, race.run(pace));
            for (Entry entry : racing) {
                try {
                    entry.server.checkAnswer(scenario, entry.mode, entry.header);
                } catch (IOException e) {
                    Figures.fail(entry.name, e);
                }
            }
        }
        return results;
    }

    private static void enter(Race race, Entry entry, Scenario scenario) {
        Load load = entry.server.load(scenario, entry.mode);
        if (entry.role == Role.TOLERANT) {
            race.enterTolerant(entry.server.asTolerant(scenario), load, entry.server.loadFromFewCallers(scenario));
        } else {
            boolean refusesAll = scenario.isFlood() && entry.name.equals(NO_LIMITER);
            race.enter(entry.name, entry.role, load, refusesAll ? Verdicts.ALL_REFUSED : Verdicts.of(scenario));
        }
    }

    static List<String> ourProperties(BenchRedis redis, List<Scenario> scenarios) {
        List<String> properties = new ArrayList<>(List.of(
                redis.property(), "ratelimit.namespace=" + Ours.newNamespace(), "ratelimit.trusted-proxies=private"));
        for (Scenario scenario : scenarios) {
            for (Tier tier : scenario.tiers) {
                String policy = policy(scenario, tier);
                properties.add(policy + ".limit=" + tier.limit());
                properties.add(policy + ".paths=" + scenario.path());
                properties.add(policy + ".key=" + tier.key());
                if (scenario == Scenario.README && tier.name().equals(Tier.BY_ADDRESS)) {
                    properties.add(policy + ".count=requests");
                }
            }
        }
        return properties;
    }

    private static String policy(Scenario scenario, Tier tier) {
        return "ratelimit.policies." + scenario.policyName(tier);
    }

    private void add(String name, Role role, Server server) {
        entries.add(new Entry(name, role, server, 0, Server.REMAINING));
    }

    private Server start(List<String> ownProperties, Part... ownParts) throws IOException {
        Set<Part> parts = EnumSet.copyOf(sharedParts);
        parts.addAll(List.of(ownParts));
        List<String> properties = new ArrayList<>(sharedProperties);
        properties.addAll(ownProperties);
        return new Server(jdk, parts, properties);
    }

    private static String names(List<? extends Enum<?>> constants) {
        return constants.stream().map(Enum::name).collect(Collectors.joining(","));
    }

    @Override
    public void close() {
        entries.forEach(entry -> entry.server.close());
    }
}
