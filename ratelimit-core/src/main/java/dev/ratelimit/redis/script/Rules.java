package dev.ratelimit.redis.script;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.ratelimit.Limit;
import dev.ratelimit.store.CalendarWindows;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * One call's rules, packed and numbered from 1. Each is the name of a function in the script, five numbers for it, and
 * whether the edges of calendar windows follow.
 */
final class Rules {
    private static final int MAX_RULE_BYTES = 128;

    private final long nowMicros;
    private ByteBuffer packed = ByteBuffer.allocate(2 * MAX_RULE_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private short count;

    Rules(long nowMicros) {
        this.nowMicros = nowMicros;
    }

    short add(CompiledLimit limit) {
        add(
                limit.algorithm().toString(),
                limit.tokens(),
                limit.periodMicros(),
                limit.capacity(),
                limit.maxWaitMicros(),
                limit.maxUsed());
        if (limit.calendar() != null) {
            CalendarWindows.Bounds bounds = limit.calendar().around(nowMicros);
            packed.put(packed.position() - 1, (byte) 1);
            putAll(bounds.previousStart(), bounds.start(), bounds.end(), bounds.nextEnd());
        }
        return count;
    }

    short addBan(CompiledPolicy policy) {
        return add("ban", policy.banMicros(), policy.isShadow() || policy.banMicros() == 0 ? 0 : 1, 0, 0, 0);
    }

    /** The steps of so many of the charge's limits must follow the step that uses this rule. */
    @SuppressWarnings("EnumOrdinal") // It lasts for one call, and the script ships with this class.
    short addHold(CompiledPolicy policy, HoldStep step, boolean isAttempt, int limitSteps) {
        Limit concurrency = policy.concurrency();
        long places = concurrency == null ? 0 : concurrency.tokens();
        return add("hold", step.ordinal() + 1L, limitSteps, isAttempt ? 1 : 0, places, 0);
    }

    short count() {
        return count;
    }

    int bytes() {
        return packed.position();
    }

    void copyTo(ByteBuffer out) {
        out.put(packed.array(), 0, packed.position());
    }

    private short add(String function, long... arguments) {
        if (packed.remaining() < MAX_RULE_BYTES) {
            packed = ByteBuffer.allocate(2 * packed.capacity())
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(packed.flip());
        }
        packed.put(function.getBytes(US_ASCII)).put((byte) 0);
        putAll(arguments);
        packed.put((byte) 0);
        return ++count;
    }

    private void putAll(long... numbers) {
        for (long number : numbers) {
            packed.putDouble((double) number);
        }
    }
}
