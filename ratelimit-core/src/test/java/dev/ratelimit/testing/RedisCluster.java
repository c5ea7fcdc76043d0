package dev.ratelimit.testing;

import io.lettuce.core.MigrateArgs;
import io.lettuce.core.RedisURI;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** A Redis Cluster on loopback, whose primaries have equal ranges of slots. */
public final class RedisCluster implements AutoCloseable {
    private static final int SLOTS = 16_384;

    private final List<RedisProcess> nodes = new ArrayList<>();
    private final List<String> ids = new ArrayList<>();
    private final int primaries;

    /** Node {@code primaries} is a replica of node 0, if one is wanted. */
    public RedisCluster(int primaries, boolean withReplica) {
        this.primaries = primaries;
        for (int i = 0; i < primaries + (withReplica ? 1 : 0); i++) {
            RedisProcess node = RedisProcess.start(
                    "--cluster-enabled", "yes",
                    "--cluster-node-timeout", "2000",
                    "--cluster-require-full-coverage", "no",
                    "--cluster-replica-validity-factor", "0",
                    "--cluster-announce-ip", RedisProcess.HOST);
            ids.add(node.commands().clusterMyId());
            node.commands().clusterSetConfigEpoch(i + 1);
            if (i < primaries) {
                node.commands()
                        .clusterAddSlots(IntStream.range(i * SLOTS / primaries, (i + 1) * SLOTS / primaries)
                                .toArray());
            }
            nodes.forEach(other -> node.commands().clusterMeet(RedisProcess.HOST, other.port()));
            nodes.add(node);
        }
        Waits.eventually().until(() -> nodes.stream().allMatch(this::isReady));
        if (withReplica) {
            RedisProcess replica = nodes.get(primaries);
            replica.commands().clusterReplicate(ids.get(0));
            Waits.eventually()
                    .until(() -> replica.commands().info("replication").contains("master_link_status:up"));
            Waits.eventually()
                    .until(() -> nodes.stream()
                            .allMatch(node -> node.commands().clusterNodes().contains("slave")));
        }
    }

    public RedisProcess node(int index) {
        return nodes.get(index);
    }

    public List<RedisURI> uris() {
        return nodes.stream().map(RedisProcess::uri).toList();
    }

    /** Waits until the replica has taken over from node 0, and the other primaries know. */
    public void awaitPromotion() {
        Waits.eventually()
                .until(() -> nodes.stream()
                        .skip(1)
                        .allMatch(node -> node.commands()
                                .clusterNodes()
                                .lines()
                                .anyMatch(line -> line.startsWith(ids.get(primaries)) && line.contains(" 0-"))));
    }

    /** Opens the slot of the one hash tag that is in use, for a move to the next primary. */
    public SlotMove beginMove() {
        int from = IntStream.range(0, primaries)
                .filter(i -> node(i).commands().dbsize() > 0)
                .findFirst()
                .orElseThrow();
        return new SlotMove(from, (from + 1) % primaries);
    }

    @Override
    public void close() {
        nodes.forEach(RedisProcess::close);
    }

    private boolean isReady(RedisProcess node) {
        String info = node.commands().clusterInfo();
        return info.contains("cluster_state:ok")
                && info.contains("cluster_slots_ok:" + SLOTS)
                && ids.stream().allMatch(node.commands().clusterNodes()::contains);
    }

    /** The steps that {@code redis-cli --cluster reshard} takes. */
    public final class SlotMove {
        private final RedisProcess source;
        private final RedisProcess target;
        private final String targetId;
        private final int slot;

        private SlotMove(int from, int to) {
            source = node(from);
            target = node(to);
            targetId = ids.get(to);
            slot = source.commands()
                    .clusterKeyslot(source.commands().keys("*instances").get(0))
                    .intValue();
            target.commands().clusterSetSlotImporting(slot, ids.get(from));
            source.commands().clusterSetSlotMigrating(slot, targetId);
        }

        public void moveKeys() {
            while (source.commands().clusterCountKeysInSlot(slot) > 0) {
                List<String> keys = source.commands().clusterGetKeysInSlot(slot, 100);
                source.commands().migrate(RedisProcess.HOST, target.port(), 0, 5000, MigrateArgs.Builder.keys(keys));
            }
        }

        public void finish() {
            moveKeys();
            target.commands().clusterSetSlotNode(slot, targetId);
            source.commands().clusterSetSlotNode(slot, targetId);
        }
    }
}
