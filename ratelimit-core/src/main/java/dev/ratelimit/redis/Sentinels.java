package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Finds the primary through Redis Sentinel. */
record Sentinels(RedisURI uri, Poll poll) implements Topology {
    @Override
    public CompletableFuture<RedisURI> primaryFor(byte[] key) {
        return poll.ask(
                uri.getSentinels(),
                (sentinel, redis) -> redis.dispatch(
                                CommandType.SENTINEL,
                                new ValueListOutput<>(ByteArrayCodec.INSTANCE),
                                new CommandArgs<>(ByteArrayCodec.INSTANCE)
                                        .add("GET-MASTER-ADDR-BY-NAME")
                                        .add(uri.getSentinelMasterId()))
                        .thenApply(this::primaryAt));
    }

    /** After a failover by hand, the sentinels leave the old primary writable for several seconds. */
    @Override
    public boolean needsWatching() {
        return true;
    }

    private RedisURI primaryAt(List<byte[]> hostAndPort) {
        if (hostAndPort.size() < 2) {
            throw new StoreUnavailableException("Sentinel knows no master named " + uri.getSentinelMasterId(), null);
        }
        return Topology.like(
                uri, Topology.text(hostAndPort.get(0)), Integer.parseInt(Topology.text(hostAndPort.get(1))));
    }
}
