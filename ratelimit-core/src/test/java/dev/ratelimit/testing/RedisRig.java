package dev.ratelimit.testing;

import dev.ratelimit.redis.LettuceConnector;
import dev.ratelimit.redis.RedisStore;
import dev.ratelimit.redis.ScriptConnection;
import dev.ratelimit.redis.ScriptConnector;
import dev.ratelimit.redis.Trips;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanIterator;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/** One test's stores on the shared Redis, in a namespace of their own. It counts their calls and can hold replies. */
public final class RedisRig implements AutoCloseable {
    /** One client for all tests, since starting one takes longer than most of them. */
    private static final ScriptConnector LETTUCE =
            LettuceConnector.create(TestRedis.shared().uri());

    private static final CompletableFuture<Void> OPEN = CompletableFuture.completedFuture(null);

    private final String namespace = UUID.randomUUID().toString();
    private final List<RedisStore> stores = new ArrayList<>();
    private final List<Integer> calls = Collections.synchronizedList(new ArrayList<>());
    private final Map<String, Integer> lastReplyBytes = new ConcurrentHashMap<>();
    private volatile CompletableFuture<Void> gate = OPEN;
    private CompletableFuture<Void> released = OPEN;

    public String namespace() {
        return namespace;
    }

    /** Another instance, on Redis's clock. */
    public RedisStore store() {
        return store(builder -> builder);
    }

    public RedisStore store(Clock clock) {
        return store(builder -> Trips.timedBy(clock, builder.clientClock(clock)));
    }

    public RedisStore store(UnaryOperator<RedisStore.Builder> settings) {
        // The longest timeout, so that a busy machine is not taken for an outage.
        RedisStore store = settings.apply(RedisStore.builder(key -> new Gated(LETTUCE.connect(key)))
                        .namespace(namespace)
                        .timeout(Duration.ofMinutes(1))
                        .callListener((decisions, nanos) -> calls.add(decisions)))
                .build();
        stores.add(store);
        return store;
    }

    /** How many decisions and corrections each answered script call has carried. */
    public List<Integer> calls() {
        return List.copyOf(calls);
    }

    public int lastReplyBytes(String scriptSha1) {
        return lastReplyBytes.get(scriptSha1);
    }

    /** Redis goes on working, but no store hears of it until {@link #releaseReplies}. */
    public void holdReplies() {
        released = new CompletableFuture<>();
        gate = released;
    }

    /** Goes on holding only the replies to the calls made so far. */
    public void passLaterReplies() {
        gate = OPEN;
    }

    public void releaseReplies() {
        released.complete(null);
    }

    /** The keys that hold the namespace anywhere in their names, but for those that every store writes as it runs. */
    public List<String> keys() {
        return ScanIterator.scan(
                        TestRedis.shared().commands(),
                        ScanArgs.Builder.matches("*" + namespace + "*").limit(1000))
                .stream()
                .filter(key -> !key.matches(".*}:(instances|overrides|canary|settings|users|probe:.*)"))
                .distinct()
                .toList();
    }

    @Override
    public void close() {
        releaseReplies();
        stores.forEach(RedisStore::close);
    }

    private final class Gated extends ForwardingConnection {
        Gated(ScriptConnection real) {
            super(real);
        }

        @Override
        public CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument) {
            return real.evalSha(sha1, keys, argument).thenCombine(gate, (reply, open) -> {
                lastReplyBytes.put(sha1, reply.length);
                return reply;
            });
        }
    }
}
