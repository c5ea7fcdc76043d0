package dev.ratelimit.redis;

import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import dev.ratelimit.StoreStatus;
import dev.ratelimit.memory.AccountTable;
import dev.ratelimit.memory.BudgetKey;
import dev.ratelimit.memory.MemoryCap;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.ScriptClock;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.Listeners;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.PageStore;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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

    /** The longest that starting or stopping waits for a connector that does not give up by itself. */
    private static final Duration LIFECYCLE_WAIT = Duration.ofSeconds(30);

    private final ScriptConnector connector;
    private final ScriptClock clock;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(daemon("ratelimit-redis-timeout"));
    private final ExecutorService background = Executors.newSingleThreadExecutor(daemon("ratelimit-redis-reports"));
    private final List<Shard> shardList = new ArrayList<>();
    private final Shards shards = new Shards(shardList);
    private final AccountTable<Balance> balances;
    private final Backlog backlog;
    private final PolicyUsers policyUsers = new PolicyUsers();
    private final RedisOverrideStore overrideStore;
    private final PageStore pages;
    private boolean running;

    /** False until it has been started or closed for the first time. */
    private volatile boolean begun;

    private RedisStore(Builder builder) {
        connector = builder.connector;
        clock = builder.clock;
        balances = new AccountTable<>(
                builder.memoryCap, Balance::new, () -> shardList.get(0).nowMicros());
        backlog = new Backlog(builder.memoryCap.bytes());
        ShardSettings settings = new ShardSettings(
                connector,
                new Watchdog(timer, connector, builder.timeout),
                clock,
                builder.tripNanos,
                new Listeners<>("call", builder.listeners),
                background,
                this::checkAllShards,
                policyUsers,
                builder.instanceCount);
        List<KeyLayout> layouts = KeyLayout.shards(builder.namespace, builder.shards);
        overrideStore = new RedisOverrideStore(layouts.get(0), clock.clock(), this::firstShardsSession);
        pages = new RedisPageStore(layouts.get(0), this::firstShardsSession);
        for (KeyLayout layout : layouts) {
            Heartbeat heartbeat = new Heartbeat(
                    layout, shardList.isEmpty() ? overrideStore : null, shardList.isEmpty() ? policyUsers : null);
            String name = layouts.size() == 1 ? "Redis" : "Redis shard " + shardList.size();
            shardList.add(new Shard(name, layout, settings, heartbeat, balances));
        }
    }

    /** Starts a store, which closes the connector when it is closed itself. */
    public static Builder builder(ScriptConnector connector) {
        return new Builder(connector);
    }

    @Override
    public CompletableFuture<List<ChargeResult>> decide(StoreRequest request) {
        startOnFirstUse();
        List<StoreCharge> charges = request.charges();
        // Balances are added only if the request gets further, or a flood of invented keys would fill the table.
        @Nullable Balance[] known = new Balance[charges.size()];
        for (int i = 0; i < known.length; i++) {
            known[i] = balances.find(BudgetKey.of(charges.get(i)));
        }
        long nanos = System.nanoTime();
        long now = clock.elapsedMicros(nanos);
        boolean isCharge = request.intent() == StoreRequest.Intent.CHARGE;
        List<ChargeResult> repeated = isCharge ? CachedRefusal.find(charges, known, now) : null;
        if (repeated != null) {
            return CompletableFuture.completedFuture(repeated);
        }
        List<Balance> opened = open(charges, known);
        ChargeResult[] ahead = isCharge ? shards.admitAhead(charges, opened, nanos) : Shards.NONE_AHEAD;
        if (Shards.coversAll(ahead)) {
            return CompletableFuture.completedFuture(List.of(ahead));
        }
        if (!backlog.tryEnter()) {
            shards.refund(ahead);
            return CompletableFuture.completedFuture(charges.stream()
                    .map(charge -> ChargeResult.unread(charge, ChargeResult.Source.UNAVAILABLE))
                    .toList());
        }
        int[] changes = CachedRefusal.changesOf(opened);
        return shards.decide(request, opened, ahead).whenComplete((results, failure) -> {
            backlog.leave();
            CachedRefusal refusal = failure == null && isCharge
                    ? CachedRefusal.of(results, opened, changes, now, clock::elapsedMicros)
                    : null;
            if (refusal != null) {
                opened.forEach(each -> balances.update(each, balance -> balance.rememberRefusal(refusal)));
            }
        });
    }

    @Override
    public void adjust(List<Adjustment> adjustments) {
        adjustments.forEach(adjustment -> shards.of(adjustment.charge()).adjust(adjustment));
    }

    @Override
    public void pause(StoreCharge charge, long micros) {
        startOnFirstUse();
        shards.of(charge).pause(charge, micros);
    }

    @Override
    public void sharePoliciesInUse(Supplier<Collection<String>> policyIds) {
        policyUsers.add(policyIds);
    }

    @Override
    public CompletableFuture<Void> reset(StoreCharge charge) {
        startOnFirstUse();
        return shards.of(charge).reset(charge);
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        startOnFirstUse();
        return shards.resetAll(policy);
    }

    @Override
    public StoreStatus status() {
        return new StoreStatus(
                "redis",
                begun && shardList.stream().allMatch(Shard::isUp),
                shardList.stream().mapToInt(Shard::instances).min().orElseThrow(),
                links().mapToLong(Link::outages).sum(),
                shardList.stream().mapToLong(Shard::degradedDecisions).sum() + backlog.refused());
    }

    @Override
    public OverrideStore overrideStore() {
        return overrideStore;
    }

    @Override
    public Optional<PageStore> sharedPages() {
        return Optional.of(pages);
    }

    @Override
    public int shardOf(StoreCharge charge) {
        return shardList.indexOf(shards.of(charge));
    }

    /** Connects, and waits for the first attempt. If that fails, the store is in an outage and keeps trying. */
    public synchronized void start() {
        if (!running && !timer.isShutdown()) {
            running = true;
            awaitAll(links().map(Link::start));
            links().forEach(link -> link.giveUpWaiting(LIFECYCLE_WAIT));
            begun = true;
        }
    }

    /**
     * Sends the refunds and reports that are due, leaves the count of instances, and disconnects. Until it is started
     * again, the store decides as in an outage.
     */
    public synchronized void stop() {
        if (running) {
            running = false;
            awaitAll(links().map(Link::stop));
        }
    }

    public synchronized boolean isRunning() {
        return running;
    }

    /** {@linkplain #stop Stops} for good, and ends all threads. */
    @Override
    public synchronized void close() {
        stop();
        if (!timer.isShutdown()) {
            begun = true;
            links().forEach(Link::close);
            timer.shutdownNow();
            background.shutdown();
            connector.close();
        }
    }

    private List<Balance> open(List<StoreCharge> charges, @Nullable Balance[] known) {
        Balance[] opened = new Balance[known.length];
        for (int i = 0; i < known.length; i++) {
            opened[i] = balances.open(BudgetKey.of(charges.get(i)), known[i]);
        }
        return Arrays.asList(opened);
    }

    /** A bean may decide while the application is still starting, before the lifecycle has reached the store. */
    private void startOnFirstUse() {
        if (!begun) {
            start();
        }
    }

    /**
     * A request may ask several shards in turn. If they have all fallen silent, it would wait for a timeout on each,
     * unless the others' timeouts start with the first one's.
     */
    private void checkAllShards() {
        links().forEach(Link::check);
    }

    private CompletableFuture<Session> firstShardsSession() {
        startOnFirstUse();
        return shardList.get(0).link().withSession(CompletableFuture::completedFuture);
    }

    private Stream<Link> links() {
        return shardList.stream().map(Shard::link);
    }

    private static void awaitAll(Stream<CompletableFuture<Void>> events) {
        CompletableFuture.allOf(events.toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, LIFECYCLE_WAIT.toSeconds(), TimeUnit.SECONDS)
                .join();
    }

    private static ThreadFactory daemon(String name) {
        return work -> {
            Thread thread = new Thread(work, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    /** Collects a store's settings. All are optional. */
    public static final class Builder {
        private final ScriptConnector connector;
        private String namespace = "default";
        private Duration timeout = DEFAULT_TIMEOUT;
        private int shards = 1;
        private ScriptClock clock = ScriptClock.SERVER;
        private LongSupplier tripNanos = System::nanoTime;
        private UnaryOperator<InstanceCount> instanceCount = UnaryOperator.identity();
        private MemoryCap memoryCap = MemoryCap.DEFAULT;
        private final List<CallListener> listeners = new ArrayList<>();

        private Builder(ScriptConnector connector) {
            this.connector = connector;
        }

        /** Stores share budgets only within a namespace. */
        public Builder namespace(String namespace) {
            require(!namespace.isBlank(), "the namespace must not be blank");
            this.namespace = namespace;
            return this;
        }

        /**
         * How long Redis may leave a call unanswered before an outage begins. Time in a queue or a pause is not
         * counted.
         */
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

        Builder instanceCount(InstanceCount count) {
            this.instanceCount = heartbeat -> count;
            return this;
        }

        Builder tripNanos(LongSupplier tripNanos) {
            this.tripNanos = tripNanos;
            return this;
        }

        /** Caps what is kept of callers' balances. As many bytes again may be taken by decisions that are waiting. */
        public Builder memoryCap(MemoryCap memoryCap) {
            this.memoryCap = memoryCap;
            return this;
        }

        /** Adds a listener. */
        public Builder callListener(CallListener listener) {
            listeners.add(listener);
            return this;
        }

        /** Waits for the first attempt to connect. If that fails, the store starts in an outage and keeps trying. */
        public RedisStore build() {
            RedisStore store = buildUnstarted();
            store.start();
            return store;
        }

        /** For a store that a lifecycle starts. If it is used before then, it starts itself. */
        public RedisStore buildUnstarted() {
            return new RedisStore(this);
        }

        private static void require(boolean holds, String problem) {
            if (!holds) {
                throw new IllegalArgumentException(problem);
            }
        }
    }
}
