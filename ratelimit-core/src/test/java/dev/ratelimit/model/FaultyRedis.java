package dev.ratelimit.model;

import dev.ratelimit.redis.ScriptConnection;
import dev.ratelimit.redis.ScriptConnector;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The way to a real Redis, on which seeded faults strike: calls are held up, and they or their replies are lost. */
final class FaultyRedis implements ScriptConnector {
    private final ScriptConnector real;
    private final Dice dice;
    private final Map<String, Integer> seen;
    private volatile boolean striking;
    private volatile boolean outages;

    FaultyRedis(ScriptConnector real, long seed, Map<String, Integer> seen) {
        this.real = real;
        this.dice = new Dice(seed);
        this.seen = seen;
    }

    /** Without outages, a broken connection is always replaced, and the next one is sound for a while. */
    void strike(boolean withOutages) {
        outages = withOutages;
        striking = true;
    }

    void calm() {
        striking = false;
    }

    @Override
    public ScriptConnection connect(byte[] key) {
        if (striking && outages && dice.oneIn(2)) {
            seen.merge("refused", 1, Integer::sum);
            throw new IllegalStateException("Connection refused");
        }
        return new Connection(real.connect(key));
    }

    @Override
    public CompletableFuture<Void> afterReading() {
        return real.afterReading();
    }

    @Override
    public void close() {
        real.close();
    }

    /** It keeps its own calls in order, as a socket does. Other shards' calls overtake them while they are held up. */
    private final class Connection implements ScriptConnection {
        private static final int SOUND_CALLS = 45;

        private final ScriptConnection socket;
        private CompletableFuture<?> last = CompletableFuture.completedFuture(null);
        private int calls;

        Connection(ScriptConnection socket) {
            this.socket = socket;
        }

        @Override
        public CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument) {
            return send(() -> socket.evalSha(sha1, keys, argument));
        }

        @Override
        public CompletionStage<byte[]> eval(byte[] script, byte[][] keys, byte[] argument) {
            return send(() -> socket.eval(script, keys, argument));
        }

        /**
         * A call that changed nothing leaves no receipt, so when it is sent again it sees what the calls behind it
         * did. Either answer is right, since they overlap, but the model knows only one.
         */
        @Override
        public int maxCallsInFlight() {
            return outages ? socket.maxCallsInFlight() : 1;
        }

        @Override
        public void close() {
            socket.close();
        }

        private synchronized CompletionStage<byte[]> send(Supplier<CompletionStage<byte[]>> call) {
            String fault = striking && ++calls > SOUND_CALLS && dice.oneIn(12)
                    ? dice.oneOf(List.of("late", "late", "call lost", "reply lost"))
                    : "none";
            seen.merge(fault, 1, Integer::sum);
            Executor delay = CompletableFuture.delayedExecutor(
                    fault.equals("late") ? dice.evenly(1, 4) : 0, TimeUnit.MILLISECONDS, Runnable::run);
            IllegalStateException reset = new IllegalStateException("Connection reset");
            CompletableFuture<CompletionStage<byte[]>> sent = last.thenApplyAsync(
                    earlier -> {
                        if (fault.equals("call lost")) {
                            throw reset;
                        }
                        return call.get();
                    },
                    delay);
            last = sent;
            return sent.thenCompose(reply -> reply)
                    .thenCompose(reply -> fault.equals("reply lost")
                            ? CompletableFuture.failedFuture(reset)
                            : CompletableFuture.completedFuture(reply));
        }
    }
}
