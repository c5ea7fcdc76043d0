package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.ServerFaults;
import dev.ratelimit.testing.TcpProxy;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class LettuceFaultsTest extends ServerFaults {
    @Override
    protected ScriptConnector connector(int port, String user, String password) {
        return LettuceConnector.create(RedisURI.Builder.redis(RedisProcess.HOST, port)
                .withAuthentication(user, password)
                .build());
    }

    /** Only here can the store hear a handshake's replies. A pooled client connects within the call. */
    @Test
    @Tag("slow")
    void replacesAClosedConnectionToASlowServerWithoutAnOutage() {
        TcpProxy proxy = fleet.own(new TcpProxy(fleet.own(RedisProcess.start()).port()));
        RateLimiter limiter = fleet.add(LettuceConnector.create(RedisURI.create(RedisProcess.HOST, proxy.port())));
        proxy.delayReplies(Duration.ofMillis(300));
        CompletableFuture<Decision> inFlight = limiter.tryAcquireAsync(Fleet.TIGHT, "a");
        Waits.pause(Duration.ofMillis(250));

        proxy.hangUp();

        assertThat(inFlight.join().remaining()).isEqualTo(Fleet.TIGHT_LIMIT - 1);
        assertThat(limiter.tryAcquire(Fleet.TIGHT, "a").remaining()).isEqualTo(Fleet.TIGHT_LIMIT - 2);
        fleet.assertNoOutage();
    }

    /** Only here are the connections the store's own. A pool keeps as many as it sees fit. */
    @Test
    @Tag("slow")
    void leavesNoConnectionBehindAfterASilence() {
        TcpProxy proxy = fleet.own(new TcpProxy(fleet.own(RedisProcess.start()).port()));
        fleet.add(LettuceConnector.create(RedisURI.create(RedisProcess.HOST, proxy.port())));
        fleet.load();
        proxy.silent(true);
        fleet.awaitOutage();
        // Long enough for an attempt to connect to meet the silence too. That one is given up after 15 s.
        Waits.pause(Duration.ofMillis(500));
        proxy.silent(false);
        fleet.assertRecovers();
        Waits.eventually().until(() -> proxy.connections() == 1);
    }
}
