package dev.ratelimit.redis.script;

import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.Hold;
import dev.ratelimit.store.StoreCharge;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A policy's rules and keys in one call, each added when it is first used. Zero is no rule's or key's number. */
final class BatchPolicy {
    // A budget's keys are numbered from its limits' on.
    private static final List<String> OTHER_SLOTS =
            List.of(KeyLayout.BAN_SLOT, KeyLayout.HOLDS_SLOT, KeyLayout.PLACES_SLOT);
    private static final int BAN = 0;
    private static final int HOLDS = 1;
    private static final int PLACES = 2;

    private record HoldRule(HoldStep step, boolean isAttempt, int limitSteps) {}

    private final CompiledPolicy policy;
    private final KeyLayout layout;
    private final BatchKeys keys;
    private final Rules rules;
    private final int limitCount;
    private final short[] ruleNumbers;
    private final Map<HoldRule, Short> holdRules = new HashMap<>();
    private final @Nullable String[] keyPrefixes;

    // The last caller's keys are kept, so that a hot or global one is hashed once in a call.
    private final short[] keyNumbers;
    private @Nullable String caller;
    private String callerHash = "";

    BatchPolicy(CompiledPolicy policy, KeyLayout layout, BatchKeys keys, Rules rules) {
        this.policy = policy;
        this.layout = layout;
        this.keys = keys;
        this.rules = rules;
        limitCount = policy.limits().size();
        ruleNumbers = new short[limitCount + 1];
        keyPrefixes = new String[limitCount + OTHER_SLOTS.size()];
        keyNumbers = new short[keyPrefixes.length];
    }

    short limitRule(int index) {
        if (ruleNumbers[index] == 0) {
            ruleNumbers[index] = rules.add(policy.limits().get(index));
        }
        return ruleNumbers[index];
    }

    short banRule() {
        if (ruleNumbers[limitCount] == 0) {
            ruleNumbers[limitCount] = rules.addBan(policy);
        }
        return ruleNumbers[limitCount];
    }

    short holdRule(HoldStep step, Hold hold, int limitSteps) {
        return holdRules.computeIfAbsent(
                new HoldRule(step, hold.kind() == Hold.Kind.ATTEMPT, limitSteps),
                rule -> rules.addHold(policy, rule.step, rule.isAttempt, rule.limitSteps));
    }

    short limitKey(StoreCharge charge, int index) {
        CompiledLimit limit = policy.limits().get(index);
        return key(charge, index, limit.slot(), BatchKeys.isPaged(limit));
    }

    short banKey(StoreCharge charge) {
        return key(charge, limitCount + BAN, OTHER_SLOTS.get(BAN), false);
    }

    short holdKey(StoreCharge charge, HoldStep step) {
        int other = step.isOnPlaces() ? PLACES : HOLDS;
        return key(charge, limitCount + other, OTHER_SLOTS.get(other), true);
    }

    private short key(StoreCharge charge, int index, String slot, boolean paged) {
        if (!charge.caller().equals(caller)) {
            caller = charge.caller();
            callerHash = charge.callerHash();
            Arrays.fill(keyNumbers, (short) 0);
        }
        if (keyNumbers[index] == 0) {
            if (keyPrefixes[index] == null) {
                keyPrefixes[index] = layout.usagePrefix(policy.policy(), slot);
            }
            keyNumbers[index] = keys.number(keyPrefixes[index] + callerHash, paged);
        }
        return keyNumbers[index];
    }
}
