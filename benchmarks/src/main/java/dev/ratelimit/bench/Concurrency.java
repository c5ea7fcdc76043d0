package dev.ratelimit.bench;

import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.redisson.api.RPermitExpirableSemaphore;
import org.redisson.api.RedissonClient;

/** Taking and freeing a place, against Redisson's expirable semaphore. Neither waits for Redis to free one. */
final class Concurrency {
    private static final int PLACES = 500;
    private static final long LEASE_SECONDS = 15;

    private interface Places {
        /** Gives what frees the place, unless there is none. */
        Optional<Runnable> take(String[] callers);
    }

    private final BenchRedis redis;

    Concurrency(BenchRedis redis) {
        this.redis = redis;
    }

    String measure() {
        return measure("Concurrency: 10,000 callers", 10_000) + "\n" + measure("Concurrency: one caller", 1);
    }

    private String measure(String heading, int callers) {
        Tier tier = new Tier("per-key", PLACES + " concurrent", callers);
        RedissonClient redisson = RedissonPeer.connect(redis.uri());
        try (Race race = redis.race()) {
            enter(race, Contender.OURS, tier, ours(race.closing(new Ours(redis.uri(), List.of(tier)))));
            enter(race, PeerMode.REDISSON.title, tier, semaphores(redisson, tier));
            return Table.relativeToFirst(heading, race.run(Pace.BRIEF));
        } finally {
            redisson.shutdown();
        }
    }

    private static void enter(Race race, String name, Tier tier, Places places) {
        List<Runnable> taken = IntStream.rangeClosed(0, PLACES)
                .mapToObj(i -> places.take(new String[] {tier.caller(tier.callerCount())}))
                .flatMap(Optional::stream)
                .toList();
        taken.forEach(Runnable::run);
        Verdicts.require(taken.size() == PLACES, name + " gave " + taken.size() + " places of " + PLACES);
        Load load = new Traffic(List.of(tier))
                .blocking(
                        request -> {
                            Optional<Runnable> place = places.take(request);
                            place.ifPresent(Runnable::run);
                            return place.isPresent();
                        },
                        ApiSections.THREADS);
        race.enter(name, load);
    }

    private static Places ours(Ours ours) {
        return callers -> {
            Decision decision = ours.limiter.reserve(Decision.unlimited(), ours.charges(callers), Duration.ZERO);
            return decision.allowed()
                    ? Optional.of(() -> ours.limiter.finish(decision, Ending.SUCCESS))
                    : Optional.empty();
        };
    }

    /** There is one for a further caller, on whom the limit is checked. */
    @SuppressWarnings("FutureReturnValueIgnored") // Places that are not freed soon show as refusals.
    private static Places semaphores(RedissonClient redisson, Tier tier) {
        Map<String, RPermitExpirableSemaphore> semaphores = IntStream.rangeClosed(0, tier.callerCount())
                .mapToObj(tier::caller)
                .collect(Collectors.toMap(caller -> caller, redisson::getPermitExpirableSemaphore));
        Traffic.forEachNumber(
                semaphores.size(),
                i -> Objects.requireNonNull(semaphores.get(tier.caller(i))).trySetPermits(PLACES));
        return callers -> {
            RPermitExpirableSemaphore semaphore = Objects.requireNonNull(semaphores.get(callers[0]));
            String permit = semaphore
                    .tryAcquireAsync(0, LEASE_SECONDS, TimeUnit.SECONDS)
                    .toCompletableFuture()
                    .join();
            return Optional.ofNullable(permit).map(id -> () -> semaphore.tryReleaseAsync(id));
        };
    }
}
