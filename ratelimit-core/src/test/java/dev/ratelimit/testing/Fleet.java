package dev.ratelimit.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.RedisStore;
import dev.ratelimit.redis.ScriptConnector;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One test's application instances, with their log and their load. It closes them, and all that it is given. */
public final class Fleet implements BeforeEachCallback, AfterEachCallback {
    /** The promise: exact again this soon after Redis can be used. */
    public static final Duration RECOVERY = Duration.ofSeconds(3);

    /** Every instance has these two. Neither regains a token while a test runs. */
    public static final String TIGHT = "tight";

    public static final String ROOMY = "roomy";
    public static final int TIGHT_LIMIT = 20;
    public static final int ROOMY_LIMIT = 3000;

    private final String namespace = UUID.randomUUID().toString();
    private final List<RateLimiter> instances = new ArrayList<>();
    private final List<RedisStore> stores = new ArrayList<>();
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    private List<String> log;

    public <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    public RateLimiter add(ScriptConnector connector, Policy... policies) {
        return add(connector, store -> store, policies);
    }

    public RateLimiter add(ScriptConnector connector, UnaryOperator<RedisStore.Builder> settings, Policy... policies) {
        RedisStore store = own(settings.apply(RedisStore.builder(connector).namespace(namespace))
                .build());
        RateLimiter limiter = RateLimiter.builder(store)
                .policy(Policy.of(TIGHT, TIGHT_LIMIT + "/366d"))
                .policy(Policy.named(ROOMY).limit("1/d burst " + ROOMY_LIMIT).build())
                .build();
        List.of(policies).forEach(limiter::addPolicy);
        stores.add(store);
        instances.add(limiter);
        return limiter;
    }

    public List<RateLimiter> instances() {
        return instances;
    }

    public RateLimiter instance(int index) {
        return instances.get(index);
    }

    public RedisStore store(int index) {
        return stores.get(index);
    }

    public String namespace() {
        return namespace;
    }

    /** The stores' lines, each after its level. */
    public List<String> log() {
        return log;
    }

    /** Starts requests from a few hundred callers, and returns when they flow. */
    public Load load() {
        Load load = own(new Load(
                instances,
                Duration.ofMillis(5),
                (limiter, number) -> limiter.tryAcquire(ROOMY, "caller-" + number % 500)));
        load.awaitMore(50);
        return load;
    }

    public void awaitOutage() {
        Waits.eventually()
                .until(() -> stores.stream().noneMatch(store -> store.status().up()));
        Waits.eventually()
                .until(() -> stores.stream().allMatch(store -> store.status().outages() > 0));
    }

    /** Each instance finds out through a request, so that no test waits for a heartbeat. */
    public void breakRedis(RedisProcess redis) {
        redis.run("ACL SETUSER default -evalsha");
        instances.forEach(instance -> instance.peek(TIGHT, "scout"));
        awaitOutage();
    }

    public void repairRedis(RedisProcess redis) {
        redis.run("ACL SETUSER default +evalsha");
        assertRecovers();
    }

    public void awaitCount(int count) {
        Waits.eventually()
                .until(() -> stores.stream().allMatch(store -> store.status().instances() == count));
    }

    /** Call it as soon as Redis can be used again. */
    public void assertRecovers() {
        assertRecoversWithin(RECOVERY);
    }

    public void assertRecoversWithin(Duration limit) {
        Waits.within(limit)
                .until(() -> stores.stream().allMatch(store -> store.status().up()));
        assertExact();
    }

    /** A new caller, asking all instances at once, gets the limit from Redis: no more, and no less. */
    public void assertExact() {
        String caller = UUID.randomUUID().toString();
        List<CompletableFuture<Decision>> asked = IntStream.range(0, 3 * TIGHT_LIMIT)
                .mapToObj(i -> instances.get(i % instances.size()).tryAcquireAsync(TIGHT, caller))
                .toList();
        assertThat(asked.stream().map(CompletableFuture::join))
                .as("decisions, with the log %s", log)
                .noneMatch(Decision::degraded)
                .filteredOn(Decision::allowed)
                .hasSize(TIGHT_LIMIT);
    }

    /** Each instance has logged one warning, which names the cause, and one line for the end. */
    public void assertOneOutage(String causePattern) {
        assertThat(log)
                .filteredOn(line -> !line.contains("is still unavailable"))
                .hasSize(2 * stores.size());
        assertThat(log)
                .filteredOn(line -> line.matches("WARNING Redis.* is unavailable.*(" + causePattern + ").*"))
                .as("warnings among %s", log)
                .hasSameSizeAs(stores);
        assertThat(log)
                .filteredOn(line -> line.matches("INFO Redis.* is back after \\d+ ms.*"))
                .hasSameSizeAs(stores);
        assertThat(stores).allMatch(store -> store.status().outages() == 1);
    }

    public void assertNoOutage() {
        assertThat(log).isEmpty();
        assertThat(stores).allMatch(store -> store.status().degradedDecisions() == 0);
    }

    /** Waits until Redis has been told of so much usage, and no more. */
    public static void awaitRemaining(RateLimiter limiter, String policy, String caller, long tokens) {
        Waits.within(Duration.ofSeconds(10))
                .untilAsserted(() -> assertThat(limiter.peek(policy, caller))
                        .returns(false, Decision::degraded)
                        .returns(tokens, Decision::remaining));
    }

    /** How many of these attempts, one after the other, are admitted. */
    public static long admitted(RateLimiter limiter, String policy, String caller, int attempts) {
        return IntStream.range(0, attempts)
                .filter(i -> limiter.tryAcquire(policy, caller).allowed())
                .count();
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        log = own(Logs.of(RedisStore.class)).lines();
    }

    /** Closes everything, last first, also when one fails. */
    @Override
    @SuppressWarnings("try") // The resource is only there to be closed.
    public void afterEach(ExtensionContext context) throws Exception {
        if (!owned.isEmpty()) {
            try (AutoCloseable first = owned.removeLast()) {
                afterEach(context);
            }
        }
    }
}
