package dev.ratelimit.redis.script;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.ratelimit.store.CalendarWindows.Bounds;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.StoreCharge;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A quota as one call knows it. To the script, its standing is one more rule after the others. */
final class BatchPolicy {
    static final int MAX_BYTES_PER_RULE = 128;

    private final CompiledPolicy quota;
    private final int firstRuleNumber;
    private final BatchKeys keys;
    private final String[] keyPrefixes;

    // The last caller's keys are kept, so that a hot or global one is hashed once in a call. Zero is no key's number.
    private final short[] keyNumbers;
    private @Nullable String caller;
    private String callerHash = "";

    BatchPolicy(CompiledPolicy quota, int firstRuleNumber, KeyLayout layout, BatchKeys keys) {
        this.quota = quota;
        this.firstRuleNumber = firstRuleNumber;
        this.keys = keys;
        keyPrefixes = new String[quota.rules().size() + (quota.hasStanding() ? 1 : 0)];
        for (int i = 0; i < keyPrefixes.length; i++) {
            String slot = isStanding(i)
                    ? KeyLayout.STANDING_SLOT
                    : quota.rules().get(i).slot();
            keyPrefixes[i] = layout.usagePrefix(quota.policy(), slot);
        }
        keyNumbers = new short[keyPrefixes.length];
    }

    int ruleCount() {
        return keyPrefixes.length;
    }

    short ruleNumber(int index) {
        return (short) (firstRuleNumber + index);
    }

    short keyNumber(StoreCharge claim, int index) {
        if (!claim.caller().equals(caller)) {
            caller = claim.caller();
            callerHash = claim.callerHash();
            Arrays.fill(keyNumbers, (short) 0);
        }
        if (keyNumbers[index] == 0) {
            boolean paged =
                    !isStanding(index) && BatchKeys.isPaged(quota.rules().get(index));
            keyNumbers[index] = keys.number(keyPrefixes[index] + callerHash, paged);
        }
        return keyNumbers[index];
    }

    void packRules(long nowMicros, ByteBuffer out) {
        for (CompiledLimit rule : quota.rules()) {
            putName(rule.algorithm().toString(), out);
            putAll(out, rule.tokens(), rule.periodMicros(), rule.capacity(), rule.maxWaitMicros(), rule.maxUsed());
            out.put((byte) (rule.calendar() == null ? 0 : 1));
            if (rule.calendar() != null) {
                Bounds bounds = rule.calendar().around(nowMicros);
                putAll(out, bounds.previousStart(), bounds.start(), bounds.end(), bounds.nextEnd());
            }
        }
        if (quota.hasStanding()) {
            putName("standing", out);
            putAll(out, 0, quota.banMicros(), 0, 0, 0);
            out.put((byte) 0);
        }
    }

    private boolean isStanding(int index) {
        return index == quota.rules().size();
    }

    private static void putName(String name, ByteBuffer out) {
        out.put(name.getBytes(US_ASCII)).put((byte) 0);
    }

    private static void putAll(ByteBuffer out, long... quantities) {
        for (long quantity : quantities) {
            out.putDouble((double) quantity);
        }
    }
}
