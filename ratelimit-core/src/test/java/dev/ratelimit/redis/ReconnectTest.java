package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.Load;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** How connections are made, and made again. */
class ReconnectTest {
    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final RedisProcess redis = fleet.own(RedisProcess.start());

    @Test
    @Tag("slow")
    void aHandshakeOfSeveralSecondsGetsThroughAndHoldsNoRequestUp() {
        AtomicReference<Duration> fetchTakes = new AtomicReference<>(Duration.ZERO);
        RedisCredentialsProvider tokens = RedisCredentialsProvider.from(() -> {
            Waits.pause(fetchTakes.get());
            return RedisCredentials.just("limiter", "token");
        });
        redis.run("ACL SETUSER limiter on >token ~* +@all");
        fleet.add(LettuceConnector.create(
                RedisURI.builder(redis.uri()).withAuthentication(tokens).build()));
        fleet.load();

        fetchTakes.set(Duration.ofSeconds(3));
        redis.run("CLIENT KILL USER limiter");

        fleet.awaitOutage();
        fleet.assertRecoversWithin(Duration.ofSeconds(6));
        fleet.assertOneOutage("no new connection within 500 ms");
    }

    @Test
    @Tag("slow")
    void attemptsThatKeepFailingAreSpacedOut() {
        AtomicInteger attempts = new AtomicInteger();
        fleet.add(key -> {
            attempts.incrementAndGet();
            throw new IllegalStateException("Connection refused");
        });

        Waits.pause(Duration.ofSeconds(6));

        // The pauses double from 250 ms to 1 s, which gives 8 attempts, and 14 if each is cut to half.
        assertThat(attempts.get()).isBetween(8, 14);
    }

    @Test
    void aRequestWaitsOneTimeoutForSeveralSilentShards() {
        RateLimiter limiter = fleet.add(LettuceConnector.create(redis.uri()), store -> store.shards(4));
        List<Charge> onEveryShard = IntStream.range(0, 20)
                .mapToObj(i -> Charge.of(Fleet.TIGHT, "caller" + i, 1))
                .toList();
        long began = System.nanoTime();
        redis.freeze();

        assertThat(limiter.tryAcquire(onEveryShard).degraded()).isTrue();

        assertThat(Duration.ofNanos(System.nanoTime() - began))
                .isBetween(RedisStore.DEFAULT_TIMEOUT, Load.LONGEST_WAIT);
    }

    /** Such a proxy has several servers, and ignores hash tags. */
    @Test
    void behindAProxyThatRoutesAScriptByItsFirstKeyALimitHolds() {
        List<RedisProcess> servers = List.of(redis, fleet.own(RedisProcess.start()), fleet.own(RedisProcess.start()));
        List<ScriptConnector> backends = servers.stream()
                .<ScriptConnector>map(server -> fleet.own(LettuceConnector.create(server.uri())))
                .toList();
        ScriptConnector proxy = key -> new Routed(
                backends.stream().map(backend -> backend.connect(key)).toList());
        fleet.add(proxy);
        fleet.add(proxy);

        long admitted = IntStream.range(0, 200)
                .mapToObj(i -> fleet.instance(i % 2)
                        .tryAcquire(List.of(Charge.of(Fleet.ROOMY, "key" + i, 1), Charge.of(Fleet.TIGHT, "a", 1))))
                .filter(Decision::allowed)
                .count();

        assertThat(admitted).isEqualTo(Fleet.TIGHT_LIMIT);
        fleet.instance(0).reset(Fleet.TIGHT, "a");
        assertThat(fleet.instance(1).peek(Fleet.TIGHT, "a").remaining()).isEqualTo(Fleet.TIGHT_LIMIT);
        fleet.assertNoOutage();
    }

    private record Routed(List<ScriptConnection> servers) implements ScriptConnection {
        @Override
        public CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument) {
            return serverFor(keys).evalSha(sha1, keys, argument);
        }

        @Override
        public CompletionStage<byte[]> eval(byte[] script, byte[][] keys, byte[] argument) {
            return serverFor(keys).eval(script, keys, argument);
        }

        @Override
        public void close() {
            servers.forEach(ScriptConnection::close);
        }

        private ScriptConnection serverFor(byte[][] keys) {
            return servers.get(Math.floorMod(Arrays.hashCode(keys[0]), servers.size()));
        }
    }
}
