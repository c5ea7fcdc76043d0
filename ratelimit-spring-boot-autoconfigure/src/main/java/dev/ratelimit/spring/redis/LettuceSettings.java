package dev.ratelimit.spring.redis;

import dev.ratelimit.redis.LettuceConnector;
import dev.ratelimit.redis.ScriptConnector;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Reads where Redis is, and how to log in, from a {@link LettuceConnectionFactory}. */
final class LettuceSettings {
    private static final String SERVERS_FIELD = "configuration";

    private final LettuceConnectionFactory factory;
    private final LettuceClientConfiguration client;
    private final RedisConfiguration servers;

    private LettuceSettings(LettuceConnectionFactory factory, RedisConfiguration servers) {
        this.factory = factory;
        this.client = factory.getClientConfiguration();
        this.servers = servers;
    }

    /** No getter reveals static master/replica, for which the factory's host and port read localhost:6379. */
    static ScriptConnector connectorFor(RedisConnectionFactory factory) {
        DirectFieldAccessor fields = new DirectFieldAccessor(factory);
        return fields.isReadableProperty(SERVERS_FIELD)
                        && fields.getPropertyValue(SERVERS_FIELD) instanceof RedisConfiguration servers
                ? new LettuceSettings((LettuceConnectionFactory) factory, servers).connector()
                : new FactoryConnector(factory);
    }

    private ScriptConnector connector() {
        LettuceConnector.Builder builder = LettuceConnector.builder();
        client.getClientOptions().ifPresent(builder::options);
        client.getClientResources().ifPresent(builder::networkOf);
        if (servers instanceof RedisClusterConfiguration cluster) {
            return builder.toCluster(cluster.getClusterNodes().stream()
                    .map(node -> server(at(node)))
                    .toList());
        }
        if (servers instanceof RedisStaticMasterReplicaConfiguration replicated) {
            return builder.toPrimaryAmong(replicated.getNodes().stream()
                    .map(node -> server(at(node.getHostName(), node.getPort())))
                    .toList());
        }
        if (servers instanceof RedisSentinelConfiguration sentinel) {
            return builder.to(server(through(sentinel)));
        }
        if (servers instanceof RedisSocketConfiguration socket) {
            return builder.to(server(RedisURI.Builder.socket(socket.getSocket())));
        }
        RedisURI host = server(at(factory.getHostName(), factory.getPort()));
        // With read-from, Spring Data Redis finds the primary from any node, so the host may be a replica.
        return client.getReadFrom().isPresent() ? builder.toPrimaryOf(host) : builder.to(host);
    }

    private RedisURI server(RedisURI.Builder address) {
        RedisConfiguration.WithAuthentication login = servers instanceof RedisConfiguration.WithAuthentication own
                ? own
                : factory.getStandaloneConfiguration();
        RedisCredentialsProvider credentials = client.getRedisCredentialsProviderFactory()
                .map(providers -> providers.createCredentialsProvider(servers))
                .orElseGet(() -> readEachTime(() -> credentials(login.getUsername(), login.getPassword())));
        client.getClientName().ifPresent(address::withClientName);
        return address.withDatabase(factory.getDatabase())
                .withAuthentication(credentials)
                .build();
    }

    private RedisURI.Builder through(RedisSentinelConfiguration sentinel) {
        RedisCredentialsProvider credentials = client.getRedisCredentialsProviderFactory()
                .map(providers -> providers.createSentinelCredentialsProvider(sentinel))
                .orElseGet(() -> readEachTime(
                        () -> credentials(sentinel.getSentinelUsername(), sentinel.getSentinelPassword())));
        RedisURI.Builder uri = secured(RedisURI.builder())
                .withSentinelMasterId(
                        Objects.requireNonNull(sentinel.getMaster()).getName());
        for (RedisNode node : sentinel.getSentinels()) {
            uri.withSentinel(at(node).withAuthentication(credentials).build());
        }
        return uri;
    }

    private RedisURI.Builder at(RedisNode node) {
        return at(Objects.requireNonNull(node.getHost()), Objects.requireNonNull(node.getPort()));
    }

    private RedisURI.Builder at(String host, int port) {
        return secured(RedisURI.Builder.redis(host, port));
    }

    private RedisURI.Builder secured(RedisURI.Builder uri) {
        return uri.withSsl(client.isUseSsl())
                .withVerifyPeer(client.getVerifyMode())
                .withStartTls(client.isStartTls());
    }

    /** So that a password which the application rotates in its configuration is used for the next connection. */
    private static RedisCredentialsProvider readEachTime(Supplier<RedisCredentials> credentials) {
        return RedisCredentialsProvider.from(credentials);
    }

    private static RedisCredentials credentials(@Nullable String username, RedisPassword password) {
        return Credentials.current(username, password.map(String::new).orElse(null));
    }
}
