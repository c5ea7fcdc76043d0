package dev.ratelimit.spring.redis;

import dev.ratelimit.redis.LettuceConnector;
import dev.ratelimit.redis.ScriptConnector;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.util.StringUtils;

/**
 * The part of {@code spring.data.redis.*} that works without Spring Data Redis, with the meaning that Boot gives it.
 */
record RedisProperties(
        @Nullable String url,
        @DefaultValue("localhost") String host,
        @DefaultValue("6379") int port,
        @Nullable String username,
        @Nullable String password,
        int database,
        @DefaultValue Ssl ssl,
        @Nullable Sentinel sentinel,
        @Nullable Cluster cluster) {

    static final String PREFIX = "spring.data.redis";

    record Ssl(@Nullable Boolean enabled, @DefaultValue("") String bundle) {
        boolean isOn() {
            return enabled != null ? enabled : !bundle.isBlank();
        }
    }

    record Sentinel(
            @DefaultValue("") String master,
            @DefaultValue List<String> nodes,
            @Nullable String username,
            @Nullable String password) {}

    record Cluster(@DefaultValue List<String> nodes) {}

    /** Throws {@link IllegalArgumentException} for settings that name no server. */
    ScriptConnector connector(Supplier<SslBundles> bundles) {
        LettuceConnector.Builder connector = LettuceConnector.builder();
        if (ssl.isOn() && !ssl.bundle.isBlank()) {
            connector.options(optionsFor(bundles.get().getBundle(ssl.bundle)));
        }
        RedisURI server = server();
        if (sentinel != null) {
            return connector.to(through(sentinel, server));
        }
        if (cluster != null) {
            return connector.toCluster(cluster.nodes.stream()
                    .map(node -> at(node, server).withAuthentication(server).build())
                    .toList());
        }
        return connector.to(server);
    }

    /** A URL replaces the host, the port, the credentials and the database. */
    private RedisURI server() {
        RedisURI server = StringUtils.hasText(url)
                ? parse(url)
                : RedisURI.Builder.redis(host, port)
                        .withDatabase(database)
                        .withAuthentication(Credentials.of(username, password))
                        .build();
        server.setSsl(server.isSsl() || ssl.isOn());
        return server;
    }

    @SuppressWarnings("UnusedException") // The parser's message quotes the URL, and so the password.
    private static RedisURI parse(String url) {
        try {
            return RedisURI.create(url);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("the url cannot be read; write redis://user:password@host:6379/0, or"
                    + " rediss:// for TLS, and percent-encode the password");
        }
    }

    private static RedisURI through(Sentinel sentinel, RedisURI server) {
        if (sentinel.master.isBlank() || sentinel.nodes.isEmpty()) {
            throw new IllegalArgumentException("Sentinel needs both sentinel.master and sentinel.nodes");
        }
        RedisURI.Builder uri = RedisURI.builder()
                .withSentinelMasterId(sentinel.master)
                .withSsl(server)
                .withAuthentication(server)
                .withDatabase(server.getDatabase());
        for (String node : sentinel.nodes) {
            uri.withSentinel(at(node, server)
                    .withAuthentication(Credentials.of(sentinel.username, sentinel.password))
                    .build());
        }
        return uri.build();
    }

    private static RedisURI.Builder at(String hostAndPort, RedisURI server) {
        if (!hostAndPort.matches(".+:\\d{1,5}")) {
            throw new IllegalArgumentException("a node has no port; write each as host:port");
        }
        int colon = hostAndPort.lastIndexOf(':');
        return RedisURI.Builder.redis(
                        hostAndPort.substring(0, colon), Integer.parseInt(hostAndPort.substring(colon + 1)))
                .withSsl(server);
    }

    private static ClientOptions optionsFor(SslBundle bundle) {
        SslOptions.Builder tls = SslOptions.builder()
                .keyManager(bundle.getManagers().getKeyManagerFactory())
                .trustManager(bundle.getManagers().getTrustManagerFactory());
        Optional.ofNullable(bundle.getOptions().getCiphers()).ifPresent(tls::cipherSuites);
        Optional.ofNullable(bundle.getOptions().getEnabledProtocols()).ifPresent(tls::protocols);
        return ClientOptions.builder().sslOptions(tls.build()).build();
    }

    /** Leaves out the passwords. */
    @Override
    public String toString() {
        return PREFIX;
    }
}
