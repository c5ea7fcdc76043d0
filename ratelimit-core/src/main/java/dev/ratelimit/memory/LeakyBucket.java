package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;

/** A token bucket read as a queue: what is used is still ahead in line, and a request's turn is when that has left. */
final class LeakyBucket extends TokenBucket {
    /** Odd and large, so that one filling's refund tokens are not those of a filling a few microseconds later. */
    private static final long TOKEN_STEP = 0x9E3779B1L;

    LeakyBucket(CompiledLimit limit, long now) {
        super(limit, now);
    }

    @Override
    long waitMicros(long cost) {
        return resetMicros();
    }

    /**
     * Each turn has its own refund token, so only the last can be refunded. An earlier one would give two requests one
     * turn.
     */
    @Override
    long charge(long tokens) {
        refundToken = (super.charge(tokens) + TOKEN_STEP) % REFUND_TOKENS;
        return refundToken;
    }

    /** How many more requests of cost 1 would get a turn within the longest wait. */
    @Override
    long remaining() {
        long leaving = WideMath.floor(limit.maxWaitMicros(), limit.tokens(), fraction, limit.periodMicros());
        return leaving + 1 - used;
    }
}
