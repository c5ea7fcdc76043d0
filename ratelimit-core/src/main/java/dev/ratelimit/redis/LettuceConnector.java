package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Connects through a Lettuce client of its own, to a single server, Sentinel, a cluster, or a list of servers. */
public final class LettuceConnector implements ScriptConnector {
    /** The first attempt also loads Netty and the TLS stack. */
    private static final Duration FIRST_WAIT = Duration.ofSeconds(5);

    private static final Duration WAIT = Duration.ofMillis(1500);
    private static final long TICK_MILLIS = 50;

    /** By their keys. The next attempt asks the topology again, but takes over a handshake that is merely slow. */
    private final Map<ByteBuffer, LettuceConnection> stillOpening = new ConcurrentHashMap<>();

    private volatile Duration wait = FIRST_WAIT;
    private final Dialer dialer;
    private final Poll poll;
    private final Topology topology;

    private LettuceConnector(Builder builder, Function<Poll, Topology> topology) {
        dialer = new Dialer(builder.resources, builder.customizer, builder.options);
        poll = new Poll(dialer);
        this.topology = topology.apply(poll);
    }

    /** For one server, a proxy in front of a cluster, or the primary that the URI's sentinels name. */
    public static LettuceConnector create(RedisURI uri) {
        return builder().to(uri);
    }

    /** Starts a connector to another topology, or with options such as those for TLS. */
    public static Builder builder() {
        return new Builder();
    }

    @Override
    public ScriptConnection connect(byte[] key) {
        LettuceConnection slow = stillOpening.remove(ByteBuffer.wrap(key));
        LettuceConnection connection = slow != null ? slow : new LettuceConnection(new Sockets(dialer), topology, key);
        Duration within = wait;
        try {
            if (completesWithin(connection.open(), within)) {
                connection.watch(dialer.timer());
                return connection;
            }
        } catch (RuntimeException e) {
            connection.close();
            throw e;
        } finally {
            wait = WAIT;
        }
        if (stillOpening.putIfAbsent(ByteBuffer.wrap(key), connection) != null) {
            connection.close();
        }
        throw new StoreUnavailableException("no connection within " + within.toMillis() + " ms", null);
    }

    @Override
    public CompletableFuture<Void> afterReading() {
        return dialer.afterReading();
    }

    @Override
    public long handshakeProgress() {
        return dialer.handshakeReads();
    }

    /** It counts short waits, each followed by a turn for Netty's threads, so that a pause of the JVM counts as one. */
    private boolean completesWithin(CompletableFuture<Void> opening, Duration within) {
        for (long left = within.toMillis(); left > 0 && !opening.isDone(); left -= TICK_MILLIS) {
            opening.copy()
                    .completeOnTimeout(null, TICK_MILLIS, TimeUnit.MILLISECONDS)
                    .join();
            CompletableFuture.anyOf(opening, afterReading())
                    .completeOnTimeout(null, 4 * TICK_MILLIS, TimeUnit.MILLISECONDS)
                    .join();
        }
        return opening.thenApply(opened -> true).getNow(false);
    }

    @Override
    public void close() {
        stillOpening.values().forEach(LettuceConnection::close);
        poll.close();
        dialer.close();
    }

    /** Collects a connector's settings, and ends with where Redis is. */
    public static final class Builder {
        private final ClientResources.Builder resources = ClientResources.builder();
        private NettyCustomizer customizer = new NettyCustomizer() {};
        private ClientOptions options = ClientOptions.create();

        private Builder() {}

        /** Takes TLS, socket and protocol options from these. Reconnecting and timeouts are the store's own. */
        public Builder options(ClientOptions options) {
            this.options = options;
            return this;
        }

        /**
         * Resolves addresses and sets up channels as these resources do. Their threads and tracing are not shared, so
         * that neither a blocked event loop nor their shutdown affects the store.
         */
        public Builder networkOf(ClientResources model) {
            resources
                    .addressResolverGroup(model.addressResolverGroup())
                    .socketAddressResolver(model.socketAddressResolver());
            customizer = model.nettyCustomizer();
            return this;
        }

        /** As {@link LettuceConnector#create}. */
        public LettuceConnector to(RedisURI uri) {
            return new LettuceConnector(
                    this, poll -> uri.getSentinels().isEmpty() ? Topology.single(uri) : new Sentinels(uri, poll));
        }

        /** For Redis Cluster. Nodes that it finds later are reached with the first seed's credentials and TLS. */
        public LettuceConnector toCluster(List<RedisURI> seeds) {
            List<RedisURI> nodes = atLeastOne(seeds);
            return new LettuceConnector(this, poll -> new Cluster(nodes, poll));
        }

        /** For a fixed list of servers, of which one at a time is the primary. */
        public LettuceConnector toPrimaryAmong(List<RedisURI> servers) {
            List<RedisURI> nodes = atLeastOne(servers);
            return new LettuceConnector(this, poll -> Topology.primaryAmong(nodes, poll));
        }

        /** For a primary with replicas, given any one of them. */
        public LettuceConnector toPrimaryOf(RedisURI node) {
            return new LettuceConnector(this, poll -> Topology.primaryOf(node, poll));
        }

        private static List<RedisURI> atLeastOne(List<RedisURI> nodes) {
            if (nodes.isEmpty()) {
                throw new IllegalArgumentException("At least one Redis node is needed");
            }
            return List.copyOf(nodes);
        }
    }
}
