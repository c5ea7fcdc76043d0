package dev.ratelimit.bench;

import java.time.Duration;
import java.util.List;

/** What a tolerance saves besides throughput: a request's wait, and Redis's work. */
final class ToleranceSections {
    private static final Tier ZIPF = new Tier("per-key", "25_920_000/30d", 100_000);
    private static final int STEADY_PER_SECOND = 10_000;
    private static final int STEADY_THREADS = 16;

    /** A tolerant round is as long as it takes to report, so that it holds a fair share of the reports. */
    private static final Pace PACE = new Pace(Pace.BRIEF.rounds(), Pace.FULL.length());

    private final BenchRedis redis;

    ToleranceSections(BenchRedis redis) {
        this.redis = redis;
    }

    /** All of a call to a limiter is latency that it adds. */
    String distance() {
        List<Tier> tiers = Scenario.SPREAD.tiers;
        try (DelayingProxy far = new DelayingProxy(redis.uri(), Duration.ofMillis(1));
                Race race = redis.race()) {
            Traffic traffic = new Traffic(tiers);
            Ours ours = race.closing(Ours.tolerant(far.uri(), tiers));
            for (PeerMode mode : List.of(PeerMode.GATEWAY, PeerMode.BUCKET4J_DELAYING)) {
                Load load = traffic.blocking(race.closing(mode.open(far.uri(), tiers)), 1);
                race.enter(mode.title, mode.role(), load, Verdicts.ALL_ADMITTED);
            }
            Load load = traffic.blocking(ours, 1);
            race.enterTolerant(ours, load, load);
            List<Result> results = race.run(PACE);
            return Table.relativeTo(
                    Result.named(PeerMode.GATEWAY.title, results),
                    "Spread, one thread, Redis 1 ms away",
                    results,
                    "p50 to Gateway's",
                    Result::p50Micros);
        }
    }

    String zipf() throws Exception {
        Traffic traffic = Traffic.zipf(ZIPF);
        Figures.save("zipf-tolerant", zipfRedisCpu(traffic));
        try (Race race = redis.race()) {
            Ours ours = race.closing(new Ours(redis.uri(), List.of(ZIPF)));
            race.enter(Contender.OURS, traffic.blocking(ours, ApiSections.THREADS));
            for (PeerMode mode : PeerMode.exact()) {
                Load load = traffic.blocking(race.closing(mode.open(redis.uri(), List.of(ZIPF))), ApiSections.THREADS);
                race.enter(mode.title, mode.role(), load, Verdicts.ALL_ADMITTED);
            }
            return Table.relativeToFirst("Zipf: 100,000 callers", race.run(Pace.BRIEF));
        }
    }

    /**
     * All get the same rate, since at its own top speed a tolerance would share each report among far more requests.
     */
    private String zipfRedisCpu(Traffic traffic) {
        try (Race race = redis.race()) {
            Ours ours = race.closing(Ours.tolerant(redis.uri(), List.of(ZIPF)));
            for (PeerMode mode : List.of(PeerMode.GATEWAY, PeerMode.BUCKET4J_DELAYING)) {
                Contender peer = race.closing(mode.open(redis.uri(), List.of(ZIPF)));
                race.enter(
                        mode.title,
                        mode.role(),
                        traffic.steady(peer, STEADY_THREADS, STEADY_PER_SECOND),
                        Verdicts.ALL_ADMITTED);
            }
            race.enterTolerant(
                    ours, traffic.steady(ours, STEADY_THREADS, STEADY_PER_SECOND), traffic.blocking(ours, 1));
            List<Result> results = race.run(PACE);
            return Table.relativeTo(
                    Result.named(PeerMode.GATEWAY.title, results),
                    "Zipf, " + Result.figure(STEADY_PER_SECOND) + " a second offered",
                    results,
                    "Redis CPU to Gateway's",
                    Result::redisMicrosPerDecision);
        }
    }
}
