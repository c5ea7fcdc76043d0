package dev.ratelimit.redis;

import java.util.concurrent.CompletionStage;

/**
 * Runs scripts that take one argument and return one string. Calls reach Redis in the order that they were made, unless
 * a cluster redirects them. A call that is sent twice does no harm. No method blocks.
 *
 * <p>The store has its own timeout. After that, or any error but NOSCRIPT and TRYAGAIN, it closes the connection and
 * opens another.
 */
public interface ScriptConnection extends AutoCloseable {
    /** EVALSHA. If Redis lacks the script, it fails with NOSCRIPT in the message of the exception or of a cause. */
    CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument);

    /** EVAL. */
    CompletionStage<byte[]> eval(byte[] script, byte[][] keys, byte[] argument);

    /**
     * How many calls it can have sent and unanswered. The store keeps the others, so their wait is not taken for
     * Redis's.
     */
    default int maxCallsInFlight() {
        return Integer.MAX_VALUE;
    }

    /** Drops the calls that have not been sent. */
    @Override
    void close();
}
