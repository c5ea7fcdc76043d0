package dev.ratelimit.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.function.ToIntBiFunction;
import java.util.stream.Stream;

/** How far from its limit a fleet that spends ahead ends up. Each instance has its own limiter and connection. */
final class Excess {
    private static final int CALLERS_PER_ROUTING = 32;
    private static final int CAPACITY = 2000;
    private static final int REQUESTS_PER_CALLER = 2 * CAPACITY;

    /** A token takes over an hour to come back, so whatever is admitted past the capacity is excess. */
    private static final Tier TIER = new Tier("per-key", CAPACITY + "/100d", 0);

    private record Fleet(String name, List<Contender> instances) {}

    private record Routing(String name, ToIntBiFunction<Random, Integer> instance) {}

    private record Spending(long admitted, long admittedBeforeRefusal) {}

    private static final List<Routing> ROUTINGS = List.of(
            new Routing("even", Random::nextInt),
            new Routing("70% to one", (random, count) -> random.nextInt(10) < 7 ? 0 : 1 + random.nextInt(count - 1)));

    private final BenchRedis redis;
    private int callersUsed;

    Excess(BenchRedis redis) {
        this.redis = redis;
    }

    String measure() throws InterruptedException {
        Table table = new Table(
                "Instances",
                "Routing",
                "Contender",
                "Mean excess",
                "Worst excess",
                "Most left at a first refusal",
                "Redis CPU µs");
        try (Race race = redis.race()) {
            List<Fleet> fleets = new ArrayList<>();
            for (int count : List.of(3, 10)) {
                String namespace = Ours.newNamespace();
                fleets.add(fleet(
                        race,
                        Tolerant.NAME,
                        count,
                        Stream.generate(() -> Ours.tolerant(redis.uri(), namespace, List.of(TIER)))));
                fleets.add(fleet(
                        race,
                        PeerMode.BUCKET4J_DELAYING.title,
                        count,
                        Stream.generate(() ->
                                new Bucket4jPeer(redis.uri(), List.of(TIER), PeerMode.BUCKET4J_DELAYING, count))));
            }
            Thread.sleep(Tolerant.COUNTED_AFTER.toMillis());
            for (Routing routing : ROUTINGS) {
                fleets.forEach(fleet -> measure(fleet, routing, table));
            }
        }
        return table.toString();
    }

    private static Fleet fleet(Race race, String name, int count, Stream<Contender> instances) {
        return new Fleet(name, instances.limit(count).map(race::closing).toList());
    }

    private void measure(Fleet fleet, Routing routing, Table table) {
        int first = callersUsed;
        callersUsed += CALLERS_PER_ROUTING;
        long sentBefore = sentToRedis(fleet);
        double cpuBefore = redis.cpuSeconds();
        List<Spending> callers = Traffic.inParallel(
                CALLERS_PER_ROUTING, i -> spend(fleet, routing, TIER.caller(first + i), new Random(i)));
        long requests = (long) CALLERS_PER_ROUTING * REQUESTS_PER_CALLER;
        LongSummaryStatistics excess =
                callers.stream().mapToLong(caller -> caller.admitted - CAPACITY).summaryStatistics();
        long mostLeft = callers.stream()
                .mapToLong(caller -> Math.max(0, CAPACITY - caller.admittedBeforeRefusal))
                .max()
                .orElseThrow();
        table.row(
                fleet.instances.size(),
                routing.name,
                fleet.name,
                percent(excess.getAverage()),
                percent((double) excess.getMax()),
                percent((double) mostLeft),
                Result.figure((redis.cpuSeconds() - cpuBefore) * 1e6 / requests));
        try {
            Verdicts.require(excess.getMax() < REQUESTS_PER_CALLER - CAPACITY, "A caller was never refused");
            if (fleet.name.equals(Tolerant.NAME)) {
                long bound = Tolerant.tokensAhead(TIER.limit(), 1);
                Verdicts.require(excess.getMax() <= bound && mostLeft <= bound, "The tolerance was not kept");
                long sent = sentToRedis(fleet) - sentBefore;
                Verdicts.require(sent < CALLERS_PER_ROUTING * CAPACITY / 2, "Redis was sent " + sent + " decisions");
            }
        } catch (IllegalStateException e) {
            Figures.fail(fleet.name + " on " + fleet.instances.size() + " instances", e);
        }
    }

    /** One request at a time, so that it is known how much was left at the first refusal. */
    private static Spending spend(Fleet fleet, Routing routing, String caller, Random random) {
        long admitted = 0;
        long beforeRefusal = REQUESTS_PER_CALLER;
        for (int i = 0; i < REQUESTS_PER_CALLER; i++) {
            Contender instance = fleet.instances.get(routing.instance.applyAsInt(random, fleet.instances.size()));
            if (instance.decide(new String[] {caller}).allowed()) {
                admitted++;
            } else {
                beforeRefusal = Math.min(beforeRefusal, admitted);
            }
        }
        return new Spending(admitted, beforeRefusal);
    }

    private static long sentToRedis(Fleet fleet) {
        return fleet.instances.stream()
                .mapToLong(instance -> instance instanceof Ours ours ? ours.sentToRedis() : 0)
                .sum();
    }

    private static String percent(double tokens) {
        return String.format(Locale.ROOT, "%.2f%%", 100 * tokens / CAPACITY);
    }
}
