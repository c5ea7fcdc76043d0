package dev.ratelimit.spring.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;
import org.springframework.data.redis.core.script.DigestUtils;

/**
 * Numbers one shard's calls, so that Redis runs each at most once. The application's client may send a command again
 * when its reply is lost, as Jedis does on a cluster, and that is not ours to turn off. See {@code once.lua}.
 */
final class Fence {
    private static final String ONCE = readOnce();

    private final byte[] key;
    private final AtomicLong calls = new AtomicLong();
    private final Map<String, String> fencedSha1s = new ConcurrentHashMap<>();

    /** Extends one of the shard's keys, and so shares its slot and its ACL pattern. */
    Fence(byte[] shardKey) {
        key = (new String(shardKey, UTF_8) + ':' + UUID.randomUUID()).getBytes(UTF_8);
    }

    byte[] evalSha(RedisScriptingCommands redis, String sha1, byte[][] keys, byte[] argument) {
        String fenced = fencedSha1s.get(sha1);
        if (fenced == null) {
            throw new IllegalStateException("NOSCRIPT its source has not been seen yet");
        }
        return Objects.requireNonNull(redis.evalSha(fenced, ReturnType.VALUE, keys.length + 1, number(keys, argument)));
    }

    byte[] eval(RedisScriptingCommands redis, byte[] script, byte[][] keys, byte[] argument) {
        String source = new String(script, UTF_8);
        String fenced = ONCE + source;
        fencedSha1s.put(DigestUtils.sha1DigestAsHex(source), DigestUtils.sha1DigestAsHex(fenced));
        return Objects.requireNonNull(
                redis.eval(fenced.getBytes(UTF_8), ReturnType.VALUE, keys.length + 1, number(keys, argument)));
    }

    private byte[][] number(byte[][] keys, byte[] argument) {
        byte[][] keysAndArguments = Arrays.copyOf(keys, keys.length + 3);
        keysAndArguments[keys.length] = key;
        keysAndArguments[keys.length + 1] = argument;
        keysAndArguments[keys.length + 2] =
                Long.toString(calls.incrementAndGet()).getBytes(UTF_8);
        return keysAndArguments;
    }

    private static String readOnce() {
        try {
            return new ClassPathResource("once.lua", Fence.class).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
