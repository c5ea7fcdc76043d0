package dev.ratelimit.redis;

import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import dev.ratelimit.StoreStatus;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.ScriptClock;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import dev.ratelimit.store.UsageStore;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * Keeps usage in Redis, so that any number of instances share exact limits, and keeps limiting when Redis is down.
 *
 * <pre>{@code
 * try (RedisStore store = RedisStore.builder(LettuceConnector.create(uri)).namespace("shop").build()) {
 *     RateLimiter limiter = RateLimiter.builder(store).policy(Policy.of("payments", "5/h")).build();
 * }
 * }</pre>
 */
public final class RedisStore implements Store {
    public static final Duration DEFAULT_TIMEOUT = Duration.ofMillis(500);
    public static final int MAX_SHARDS = 128;

    /** The longest that starting or closing waits for a connector that does not give up by itself. */
    private static final long LIFECYCLE_SECONDS = 10;

    private final ShardSettings settings;
    private final List<Link> links = new ArrayList<>();
    private final LocalFallback fallback;
    private final UsageStore ledger;
    private final RedisOverrideStore overrideStore;
    private boolean running;

    private RedisStore(Builder builder) {
        ScriptClock clock = builder.clock;
        fallback = new LocalFallback(MemoryStore.create(clock.clock(), builder.maxLocalCallers), clock::elapsedMicros);
        settings = new ShardSettings(
                builder.connector,
                builder.timeout,
                clock,
                builder.tripNanos,
                builder.listener,
                Executors.newSingleThreadScheduledExecutor(RedisStore::alarmThread));
        List<KeyLayout> layouts = KeyLayout.shards(builder.namespace, builder.shards);
        overrideStore = new RedisOverrideStore(layouts.get(0), clock.clock());
        List<UsageStore> shards = new ArrayList<>();
        for (KeyLayout layout : layouts) {
            Heartbeat heartbeat = new Heartbeat(layout, links.isEmpty() ? overrideStore : null);
            Link link = new Link(
                    layouts.size() == 1 ? "Redis" : "Redis shard " + links.size(), layout, settings, heartbeat);
            links.add(link);
            shards.add(new Failover(new Shard(link, layout, builder.timeout), fallback));
        }
        ledger = new RefusalCache(shards.size() == 1 ? shards.get(0) : new Shards(shards), clock::elapsedMicros);
        start();
    }

    /** Starts a store, which closes the connector when it is closed itself. */
    public static Builder builder(ScriptConnector connector) {
        return new Builder(connector);
    }

    @Override
    public CompletableFuture<List<ChargeResult>> decide(StoreRequest ask) {
        return ledger.decide(ask);
    }

    @Override
    public void adjust(List<Adjustment> adjustments) {
        ledger.adjust(adjustments);
    }

    @Override
    public CompletableFuture<Void> reset(StoreCharge claim) {
        return ledger.reset(claim);
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        return ledger.resetAll(policy);
    }

    @Override
    public StoreStatus status() {
        return new StoreStatus(
                "redis",
                links.stream().allMatch(link -> link.batcher() != null),
                links.get(0).instances(),
                links.stream().mapToLong(Link::outages).sum(),
                fallback.decisions());
    }

    @Override
    public OverrideStore overrideStore() {
        return overrideStore;
    }

    /** Connects again after {@link #stop}, and waits for the first attempt. A new store has been started already. */
    public synchronized void start() {
        if (!running && !settings.alarms().isShutdown()) {
            running = true;
            awaitAll(links.stream().map(Link::start));
        }
    }

    /**
     * Sends the refunds that are queued, leaves the count of instances, and disconnects. Until it is started again,
     * the store decides as in an outage.
     */
    public synchronized void stop() {
        if (running) {
            running = false;
            awaitAll(links.stream().map(Link::stop));
        }
    }

    public synchronized boolean isRunning() {
        return running;
    }

    /** {@linkplain #stop Stops} for good, and ends all threads. */
    @Override
    public synchronized void close() {
        stop();
        if (!settings.alarms().isShutdown()) {
            settings.alarms().shutdownNow();
            settings.connector().close();
        }
    }

    private static void awaitAll(Stream<CompletableFuture<Void>> events) {
        CompletableFuture.allOf(events.toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, LIFECYCLE_SECONDS, TimeUnit.SECONDS)
                .join();
    }

    private static Thread alarmThread(Runnable work) {
        Thread thread = new Thread(work, "ratelimit-redis-timeout");
        thread.setDaemon(true);
        return thread;
    }

    /** Collects a store's settings. All are optional. */
    public static final class Builder {
        private final ScriptConnector connector;
        private String namespace = "default";
        private Duration timeout = DEFAULT_TIMEOUT;
        private int shards = 1;
        private ScriptClock clock = ScriptClock.SERVER;
        private LongSupplier tripNanos = System::nanoTime;
        private long maxLocalCallers = MemoryStore.DEFAULT_MAX_CALLERS;
        private CallListener listener = (decisions, nanos) -> {};

        private Builder(ScriptConnector connector) {
            this.connector = connector;
        }

        /** Stores share budgets only within a namespace. */
        public Builder namespace(String namespace) {
            require(!namespace.isBlank(), "the namespace must not be blank");
            this.namespace = namespace;
            return this;
        }

        /** The longest that a decision waits for Redis, queueing included. */
        public Builder timeout(Duration timeout) {
            require(
                    timeout.compareTo(Duration.ofMillis(1)) >= 0 && timeout.compareTo(Duration.ofMinutes(1)) <= 0,
                    "the timeout must be between 1 ms and 1 min");
            this.timeout = timeout;
            return this;
        }

        /** On Redis Cluster, spreads callers over this many slots. Changing it starts most callers afresh. */
        public Builder shards(int shards) {
            require(shards >= 1 && shards <= MAX_SHARDS, "the shards must be between 1 and " + MAX_SHARDS);
            this.shards = shards;
            return this;
        }

        /** Times usage by this clock instead of Redis's, for services that forbid TIME in scripts. */
        public Builder clientClock(Clock clock) {
            return clock(new ScriptClock(clock, true));
        }

        Builder clock(ScriptClock clock) {
            this.clock = clock;
            return this;
        }

        Builder tripNanos(LongSupplier tripNanos) {
            this.tripNanos = tripNanos;
            return this;
        }

        /** Caps the callers that are counted in memory during an outage. */
        public Builder maxLocalCallers(long maxLocalCallers) {
            this.maxLocalCallers = maxLocalCallers;
            return this;
        }

        public Builder callListener(CallListener listener) {
            this.listener = listener;
            return this;
        }

        /** Waits for the first attempt to connect. If that fails, the store starts in an outage and keeps trying. */
        public RedisStore build() {
            return new RedisStore(this);
        }

        private static void require(boolean holds, String problem) {
            if (!holds) {
                throw new IllegalArgumentException(problem);
            }
        }
    }
}
