package dev.ratelimit.bench;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

/** Us against the peers, through each one's Java API. */
final class ApiSections {
    static final int THREADS = 64;

    private final BenchRedis redis;

    ApiSections(BenchRedis redis) {
        this.redis = redis;
    }

    /** The tolerant contenders run in the same races as the exact ones, whose fastest they are also compared with. */
    String throughput() throws Exception {
        Comparison comparison = new Comparison();
        for (Scenario scenario : List.of(Scenario.SPREAD, Scenario.TIERS, Scenario.HOT, Scenario.FLOOD)) {
            comparison.add(scenario, race(scenario, Pace.FULL));
        }
        Figures.save("api-tolerant", comparison.tolerant());
        return comparison.exact("performance-api.svg");
    }

    String inventedKeys() {
        return Table.relativeToFirst(Scenario.INVENTED.title, race(Scenario.INVENTED, Pace.BRIEF));
    }

    String latency() {
        try (Race race = redis.race()) {
            Load ping = new Traffic(Scenario.SPREAD.tiers).blocking(request -> redis.ping(), 1);
            race.enter("PING", Role.ASIDE, ping, Verdicts.ALL_ADMITTED);
            enterAll(race, Scenario.SPREAD, PeerMode.exact(), 1);
            List<Result> results = race.run(new Pace(Pace.FULL.rounds(), Pace.BRIEF.length()));
            return Table.relativeTo(
                    Result.named("PING", results), "One thread", results, "p50 to PING's", Result::p50Micros);
        }
    }

    /** Each caller spends one token that takes a minute to come back, so that no key expires meanwhile. */
    String memory() throws InterruptedException {
        Tier tier = new Tier("per-key", "60/h", 100_000);
        Map<String, Supplier<Contender>> contenders = new LinkedHashMap<>();
        contenders.put(Contender.OURS, () -> new Ours(redis.uri(), List.of(tier)));
        // Bucket4j stores the same in every mode.
        for (PeerMode mode : List.of(PeerMode.BUCKET4J, PeerMode.REDISSON, PeerMode.GATEWAY)) {
            contenders.put(mode.title, () -> mode.open(redis.uri(), List.of(tier)));
        }
        Map<String, Long> bytes = new LinkedHashMap<>();
        for (Map.Entry<String, Supplier<Contender>> entry : contenders.entrySet()) {
            redis.empty();
            long before = redis.dataBytes();
            try (Contender contender = entry.getValue().get()) {
                Traffic.admitEveryCaller(contender, List.of(tier));
            }
            bytes.put(entry.getKey(), (redis.dataBytes() - before) / tier.callerCount());
        }
        double ours = (double) Objects.requireNonNull(bytes.get(Contender.OURS));
        Table table = new Table("Contender", "Redis bytes per caller", "Ours to it");
        bytes.forEach((name, each) -> table.row(name, each, Table.ratio(ours, (double) each)));
        return table.toString();
    }

    private List<Result> race(Scenario scenario, Pace pace) {
        try (Race race = redis.race()) {
            enterAll(race, scenario, scenario.isFlood() ? PeerMode.exact() : List.of(PeerMode.values()), THREADS);
            if (!scenario.isFlood()) {
                Ours ours = race.closing(Ours.tolerant(redis.uri(), scenario.tiers));
                Load load = new Traffic(scenario.tiers).blocking(ours, THREADS);
                race.enterTolerant(ours, load, load);
            }
            return race.run(pace);
        }
    }

    private void enterAll(Race race, Scenario scenario, List<PeerMode> peers, int threads) {
        Traffic traffic = new Traffic(scenario.tiers);
        Ours ours = race.closing(new Ours(redis.uri(), scenario.tiers));
        race.enter(Contender.OURS, Role.MAIN, traffic.blocking(ours, threads), Verdicts.of(scenario));
        for (PeerMode mode : peers) {
            Contender peer = race.closing(mode.open(redis.uri(), scenario.tiers));
            race.enter(mode.title, mode.role(), traffic.blocking(peer, threads), Verdicts.of(scenario));
        }
    }
}
