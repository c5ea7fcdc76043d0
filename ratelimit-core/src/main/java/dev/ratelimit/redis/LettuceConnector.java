package dev.ratelimit.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import java.time.Duration;
import java.util.concurrent.CompletionStage;

/** Connects through a Lettuce client of its own. */
public final class LettuceConnector implements ScriptConnector {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);

    private final RedisClient client;

    private LettuceConnector(RedisClient client) {
        this.client = client;
    }

    public static LettuceConnector create(RedisURI uri) {
        RedisClient client = RedisClient.create(
                RedisURI.builder(uri).withTimeout(CONNECT_TIMEOUT).build());
        // After a reconnect Lettuce would send unanswered commands again, and so charge twice.
        client.setOptions(ClientOptions.builder()
                .autoReconnect(false)
                .socketOptions(
                        SocketOptions.builder().connectTimeout(CONNECT_TIMEOUT).build())
                .timeoutOptions(TimeoutOptions.create())
                .build());
        return new LettuceConnector(client);
    }

    @Override
    public ScriptConnection connect(byte[] key) {
        StatefulRedisConnection<byte[], byte[]> connection = client.connect(ByteArrayCodec.INSTANCE);
        return new ScriptConnection() {
            @Override
            public CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument) {
                return connection.async().evalsha(sha1, ScriptOutputType.VALUE, keys, argument);
            }

            @Override
            public CompletionStage<byte[]> eval(byte[] script, byte[][] keys, byte[] argument) {
                return connection.async().eval(script, ScriptOutputType.VALUE, keys, argument);
            }

            @Override
            public void close() {
                connection.close();
            }
        };
    }

    @Override
    public void close() {
        client.shutdown(Duration.ZERO, CONNECT_TIMEOUT);
    }
}
