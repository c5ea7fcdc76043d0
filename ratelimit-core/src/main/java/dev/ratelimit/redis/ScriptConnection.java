package dev.ratelimit.redis;

import java.util.concurrent.CompletionStage;

/**
 * Runs scripts that take one argument and return one string. Each call runs at most once: none is sent again after a
 * reconnect. Calls reach Redis in the order that they were made, unless a cluster redirects them. No method blocks.
 *
 * <p>The store has its own timeout. After that, or any error but NOSCRIPT and TRYAGAIN, it closes the connection and
 * opens another.
 */
public interface ScriptConnection extends AutoCloseable {
    /** EVALSHA. If Redis lacks the script, it fails with NOSCRIPT in the message of the exception or of a cause. */
    CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument);

    /** EVAL. */
    CompletionStage<byte[]> eval(byte[] script, byte[][] keys, byte[] argument);

    /** Drops the calls that have not been sent. */
    @Override
    void close();
}
