package dev.ratelimit.testing;

import static dev.ratelimit.testing.RedisProcess.HOST;

import io.lettuce.core.RedisURI;
import java.util.List;
import java.util.stream.Stream;

/** A primary, its replica and three sentinels on loopback. */
public final class RedisSentinels implements AutoCloseable {
    public static final String NAME = "limits";

    public final RedisProcess primary = RedisProcess.start();
    public final RedisProcess replica = RedisProcess.start("--replicaof", HOST, "" + primary.port());
    public final List<RedisProcess> sentinels;

    public RedisSentinels() {
        Waits.eventually().until(() -> replica.commands().info("replication").contains("master_link_status:up"));
        sentinels = Stream.generate(() -> RedisProcess.sentinel(
                        "sentinel monitor " + NAME + " " + HOST + " " + primary.port() + " 2",
                        "sentinel down-after-milliseconds " + NAME + " 1500",
                        "sentinel failover-timeout " + NAME + " 3000"))
                .limit(3)
                .toList();
        Waits.eventually().until(() -> sentinels.stream().allMatch(RedisSentinels::knowsAll));
    }

    public RedisURI uri() {
        RedisURI.Builder uri = RedisURI.builder().withSentinelMasterId(NAME);
        sentinels.forEach(sentinel -> uri.withSentinel(sentinel.uri()));
        return uri.build();
    }

    /** Waits until all sentinels but the first, which tests may freeze, name the replica. */
    public void awaitPromotion() {
        Waits.eventually()
                .until(() -> sentinels.stream()
                        .skip(1)
                        .allMatch(sentinel -> sentinel.run("SENTINEL GET-MASTER-ADDR-BY-NAME " + NAME)
                                .contains("" + replica.port())));
    }

    @Override
    public void close() {
        sentinels.forEach(RedisProcess::close);
        replica.close();
        primary.close();
    }

    private static boolean knowsAll(RedisProcess sentinel) {
        return sentinel.commands().info("sentinel").contains("slaves=1,sentinels=3");
    }
}
