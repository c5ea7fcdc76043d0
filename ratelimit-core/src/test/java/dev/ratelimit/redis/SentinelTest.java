package dev.ratelimit.redis;

import static dev.ratelimit.testing.Fleet.TIGHT;
import static dev.ratelimit.testing.Fleet.TIGHT_LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.Load;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.RedisSentinels;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class SentinelTest {
    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final RedisSentinels servers = fleet.own(new RedisSentinels());

    @Test
    void followsAFailoverAndKeepsTheUsage() {
        startFleet();
        assertThat(Fleet.admitted(fleet.instance(0), TIGHT, "before", 5)).isEqualTo(5);
        Waits.eventually()
                .until(() -> !servers.replica.commands().keys("*tight*").isEmpty());
        Waits.pause(Duration.ofMillis(200));
        servers.primary.close();
        fleet.awaitOutage();
        servers.awaitPromotion();

        fleet.assertRecovers();
        fleet.assertOneOutage(".");
        assertThat(fleet.instance(1).peek(TIGHT, "before").remaining()).isEqualTo(TIGHT_LIMIT - 5);
    }

    @Test
    void followsAFailoverWithThePrimaryAndTheFirstSentinelFrozen() {
        startFleet();
        servers.sentinels.get(0).freeze();
        servers.primary.freeze();
        fleet.awaitOutage();
        servers.awaitPromotion();
        fleet.assertRecovers();
        fleet.assertOneOutage("no answer");
    }

    @Test
    void leavesAnOldPrimaryThatStillTakesWrites() {
        startFleet();
        Waits.eventually()
                .ignoreExceptions()
                .until(() -> servers.sentinels.get(1).run("SENTINEL FAILOVER " + RedisSentinels.NAME) != null);
        servers.awaitPromotion();
        RateLimiter newcomer = fleet.add(LettuceConnector.create(servers.uri()));
        newcomer.tryAcquire(TIGHT, "after");

        Waits.within(Fleet.RECOVERY)
                .until(() -> fleet.instance(0).peek(TIGHT, "after").remaining() == TIGHT_LIMIT - 1
                        && fleet.instance(1).peek(TIGHT, "after").remaining() == TIGHT_LIMIT - 1);
        fleet.assertExact();
    }

    @Test
    void staysExactWithoutAnySentinelAndNamesAnUnknownMaster() {
        Load load = startFleet();
        RedisURI misspelt = servers.uri();
        misspelt.setSentinelMasterId("limit");
        RedisStore.builder(LettuceConnector.create(misspelt)).build().close();
        assertThat(fleet.log()).singleElement().asString().contains("Sentinel knows no master named limit");

        servers.sentinels.forEach(RedisProcess::close);
        Waits.pause(Duration.ofMillis(1500));
        fleet.assertExact();
        assertThat(load.degraded()).isZero();
    }

    private Load startFleet() {
        fleet.add(LettuceConnector.create(servers.uri()));
        fleet.add(LettuceConnector.create(servers.uri()));
        return fleet.load();
    }
}
