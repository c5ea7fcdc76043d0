package dev.ratelimit.bench;

import static org.awaitility.Awaitility.await;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import java.time.Duration;
import java.util.List;

/** How long callers' overrides take to set and to reach another instance, and what they cost each decision. */
final class ManyOverrides {
    private static final List<Tier> SPREAD = Scenario.SPREAD.tiers;
    private static final Tier TIER = SPREAD.get(0);
    private static final Limit RAISED = Limit.parse("1_000_000/h");

    private final BenchRedis redis;

    ManyOverrides(BenchRedis redis) {
        this.redis = redis;
    }

    String measure() {
        try (Race race = redis.race()) {
            String namespace = Ours.newNamespace();
            Ours setter = race.closing(instance(namespace));
            Ours other = race.closing(instance(namespace));
            Table table =
                    new Table("Overrides", "Seconds to set, one by one", "Seconds more to reach another instance");
            int set = 0;
            long settingNanos = 0;
            for (int count : List.of(10, 1000)) {
                long began = System.nanoTime();
                for (; set < count; set++) {
                    setter.limiter
                            .overrides()
                            .setCallerLimit(TIER.name(), Caller.of(TIER.caller(set)), List.of(RAISED), null);
                }
                long ended = System.nanoTime();
                settingNanos += ended - began;
                await().pollInterval(Duration.ofMillis(20))
                        .until(() -> other.limiter.overrides().list().size() == count && isRaised(other, count - 1));
                table.row(count, Result.figure(settingNanos / 1e9), Result.figure((System.nanoTime() - ended) / 1e9));
            }
            Verdicts.require(!isRaised(other, set), "A caller without an override has one's limit");
            Traffic traffic = new Traffic(SPREAD);
            Ours without = race.closing(new Ours(redis.uri(), SPREAD));
            race.enter("No overrides", traffic.blocking(without, ApiSections.THREADS));
            race.enter("1,000 overrides", traffic.blocking(other, ApiSections.THREADS));
            return table + "\n" + Table.relativeToFirst("Spread", race.run(Pace.BRIEF));
        }
    }

    private Ours instance(String namespace) {
        return new Ours(Ours.store(redis.uri()).namespace(namespace), SPREAD, Algorithm.TOKEN_BUCKET, 1);
    }

    private static boolean isRaised(Ours ours, int caller) {
        return ours.limiter.peek(TIER.name(), TIER.caller(caller)).remaining() == RAISED.capacity();
    }
}
