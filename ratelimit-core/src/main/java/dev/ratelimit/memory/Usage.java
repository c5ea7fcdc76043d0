package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;

/**
 * One caller's usage on one rule, as of one moment. Each subclass has a twin in Lua that must give the same answers.
 * All times are in microseconds. A moment can be earlier than the last one, since clocks step back.
 */
abstract class Usage {
    CompiledLimit rule;
    long now;

    Usage(CompiledLimit rule, long now) {
        this.rule = rule;
        this.now = now;
    }

    static Usage fresh(CompiledLimit rule, long now) {
        return switch (rule.algorithm()) {
            case TOKEN_BUCKET -> new TokenBucket(rule, now);
            case LEAKY_BUCKET -> new LeakyBucket(rule, now);
            case FIXED_WINDOW -> new FixedWindow(rule, now);
            case SLIDING_LOG -> new SlidingLog(rule, now);
            case SLIDING_WINDOW -> new SlidingWindow(rule, now);
        };
    }

    /** This usage at another moment, under the rule that applies then. It leaves this one as it is. */
    final Usage at(CompiledLimit newRule, long later) {
        Usage next = fresh(newRule, later);
        next.continueFrom(this);
        return next;
    }

    /** Takes on a later usage in place. With many callers, the collector's work for a new object would cost far more. */
    @SuppressWarnings("ReferenceEquality") // Even storing the same reference makes work for the collector.
    final void become(Usage later) {
        if (rule != later.rule) {
            rule = later.rule;
        }
        now = later.now;
        continueFrom(later);
    }

    /** Sets the whole state to what another usage of the same class has come to, by this one's moment and rule. */
    abstract void continueFrom(Usage before);

    /** Whether this must be kept even if nothing is charged, because it differs from {@code before} by more than time. */
    boolean supersedes(Usage before) {
        return false;
    }

    /** How long until a cost, from 1 to the rule's largest, fits. */
    abstract long waitMicros(long cost);

    /** Adds to the usage whether or not it fits, and returns the mark that a refund must show. */
    abstract long charge(long tokens);

    /** Hands tokens back, if what was charged under this mark still counts. */
    abstract void refund(long tokens, long mark);

    abstract long remaining();

    /** How long until nothing is used. */
    abstract long resetMicros();

    /** When this becomes the same as fresh usage, and so can be dropped. */
    long expiry() {
        return now + resetMicros();
    }
}
