package dev.ratelimit.redis;

import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.ServerFaults;
import dev.ratelimit.testing.TcpProxy;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class LettuceFaultsTest extends ServerFaults {
    @Override
    protected ScriptConnector connector(int port, String user, String password) {
        return LettuceConnector.create(RedisURI.Builder.redis(RedisProcess.HOST, port)
                .withAuthentication(user, password)
                .build());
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
