package dev.ratelimit.bench;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Us against the peers, through each one's Java API. */
final class ApiSections {
    static final int THREADS = 64;

    private static final Duration ROUND = Duration.ofMillis(1500);

    private final BenchRedis redis;

    ApiSections(BenchRedis redis) {
        this.redis = redis;
    }

    String throughput() throws Exception {
        Comparison comparison = new Comparison();
        for (Scenario scenario : Scenario.values()) {
            try (Race race = redis.race()) {
                enterAll(race, scenario, THREADS);
                if (scenario == Scenario.FLOOD) {
                    Contender skipping =
                            race.closing(new Bucket4jPeer(redis.uri(), scenario.tiers, Bucket4jPeer.Mode.SKIPPING));
                    race.enter(
                            "Bucket4j skipping",
                            new Traffic(scenario.tiers).blocking(skipping, THREADS),
                            Verdicts.of(scenario));
                }
                comparison.add(scenario, race.run(ROUND));
            }
        }
        return comparison.publish("performance-api.svg");
    }

    String latency() throws Exception {
        try (Race race = redis.race()) {
            race.enter("PING", new Traffic(Scenario.SPREAD.tiers).blocking(request -> redis.ping(), 1));
            enterAll(race, Scenario.SPREAD, 1);
            List<Result> results = race.run(Duration.ofSeconds(1));
            Table table = new Table("One thread", Result.COLUMNS, "p50 to PING's");
            double ping = results.get(0).p50Micros();
            results.forEach(result -> table.row(result.name(), result.cells(), Table.ratio(result.p50Micros(), ping)));
            return table.toString();
        }
    }

    /** Each caller spends one token that takes a minute to come back, so that no key expires meanwhile. */
    String memory() throws InterruptedException {
        Tier tier = new Tier("per-key", "60/h", 100_000);
        Map<String, Long> bytes = new LinkedHashMap<>();
        for (Map.Entry<String, Supplier<Contender>> entry :
                contenders(List.of(tier)).entrySet()) {
            String name = entry.getKey();
            // Gateway's rate cannot go below a token a second.
            Supplier<Contender> fitting = name.equals("Gateway")
                    ? () -> new GatewayPeer(redis.uri(), Scenario.SPREAD.tiers)
                    : entry.getValue();
            redis.empty();
            long before = redis.dataBytes();
            try (Contender contender = fitting.get()) {
                long refused = IntStream.range(0, tier.callerCount())
                        .parallel()
                        .filter(i ->
                                !contender.decide(new String[] {tier.caller(i)}).allowed())
                        .count();
                Verdicts.ALL_ADMITTED.check(tier.callerCount(), refused);
            }
            bytes.put(name, (redis.dataBytes() - before) / tier.callerCount());
        }
        double ours = (double) Objects.requireNonNull(bytes.get(Contender.OURS));
        Table table = new Table("Contender", "Redis bytes per caller", "Ours to it");
        bytes.forEach((name, each) -> table.row(name, each, Table.ratio(ours, (double) each)));
        return table.toString();
    }

    private void enterAll(Race race, Scenario scenario, int threads) throws Exception {
        Traffic traffic = new Traffic(scenario.tiers);
        for (Map.Entry<String, Supplier<Contender>> entry :
                contenders(scenario.tiers).entrySet()) {
            Contender contender = race.closing(entry.getValue().get());
            race.enter(entry.getKey(), traffic.blocking(contender, threads), Verdicts.of(scenario));
        }
    }

    private Map<String, Supplier<Contender>> contenders(List<Tier> tiers) {
        Map<String, Supplier<Contender>> all = new LinkedHashMap<>();
        all.put(Contender.OURS, () -> new Ours(redis.uri(), tiers));
        Contender.peers().forEach((name, open) -> all.put(name, () -> open.apply(redis.uri(), tiers)));
        return all;
    }
}
