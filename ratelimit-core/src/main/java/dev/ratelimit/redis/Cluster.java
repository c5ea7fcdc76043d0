package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.SlotHash;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Finds a slot's primary in Redis Cluster. Lettuce's cluster client is not used, because it waits for every node when
 * it reads the topology, and so for any that is frozen.
 */
final class Cluster implements Topology {
    /** Of the seeds, and as many of the nodes that were found. They are drawn anew each time. */
    private static final int NODES_ASKED = 3;

    private final List<RedisURI> seeds;
    private final Poll poll;
    private volatile List<RedisURI> found = List.of();

    Cluster(List<RedisURI> seeds, Poll poll) {
        this.seeds = seeds;
        this.poll = poll;
    }

    @Override
    public CompletableFuture<RedisURI> primaryFor(byte[] key) {
        int slot = SlotHash.getSlot(key);
        return poll.ask(
                Stream.concat(someOf(seeds), someOf(found)).distinct().toList(),
                (node, redis) -> redis.clusterSlots().thenApply(ranges -> read(ranges, node, slot)));
    }

    @Override
    public RedisURI redirect(RedisURI from, String address) {
        int colon = address.lastIndexOf(':');
        return node(from, address.substring(0, colon), Integer.parseInt(address.substring(colon + 1)));
    }

    /** Each range is its first and last slot, its primary, and its replicas. */
    private RedisURI read(List<Object> ranges, RedisURI informant, int slot) {
        List<RedisURI> nodes = new ArrayList<>();
        RedisURI primary = null;
        for (Object each : ranges) {
            List<?> range = (List<?>) each;
            int primaryIndex = nodes.size();
            for (Object member : range.subList(2, range.size())) {
                List<?> address = (List<?>) member;
                nodes.add(node(informant, Topology.text(address.get(0)), ((Long) address.get(1)).intValue()));
            }
            if ((Long) range.get(0) <= slot && slot <= (Long) range.get(1)) {
                primary = nodes.get(primaryIndex);
            }
        }
        if (primary == null) {
            throw new StoreUnavailableException("no node of the cluster serves slot " + slot, null);
        }
        found = nodes.stream().distinct().toList();
        poll.keepOnly(Stream.concat(seeds.stream(), found.stream()).toList());
        return primary;
    }

    /** Redis leaves the host out when it means the one that was asked. */
    private RedisURI node(RedisURI informant, String host, int port) {
        return Topology.like(seeds.get(0), host.isEmpty() ? informant.getHost() : host, port);
    }

    private static Stream<RedisURI> someOf(List<RedisURI> nodes) {
        List<RedisURI> shuffled = new ArrayList<>(nodes);
        Collections.shuffle(shuffled);
        return shuffled.stream().limit(NODES_ASKED);
    }
}
