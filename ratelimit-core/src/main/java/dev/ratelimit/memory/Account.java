package dev.ratelimit.memory;

import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.CompiledLimit;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that is kept about one caller on one policy. Whoever uses it holds its monitor. */
final class Account implements Comparable<Account> {
    private static final Usage[] NONE = {};

    private final String policyId;
    private final String caller;
    private final int hash;
    private Usage[] usages = NONE;
    private @Nullable BanState standing;

    /** Set when the store drops it, so that a thread which had already found it looks again. */
    boolean closed;

    /** Whether it is also kept among the refused. */
    boolean sheltered;

    Account(String policyId, String caller) {
        this.policyId = policyId;
        this.caller = caller;
        this.hash = 31 * policyId.hashCode() + caller.hashCode();
    }

    boolean isOn(String otherPolicyId) {
        return policyId.equals(otherPolicyId);
    }

    /** The usage as of now, which counts only once it is {@linkplain #keep kept}. */
    Usage read(CompiledLimit rule, long now, boolean peek) {
        int index = indexOf(rule);
        if (index == usages.length) {
            return Usage.fresh(rule, now);
        }
        Usage usage = usages[index].at(rule, now);
        if (!peek && usage.supersedes(usages[index])) {
            usages[index].become(usage);
        }
        return usage;
    }

    void keep(Usage usage) {
        int index = indexOf(usage.rule);
        if (index == usages.length) {
            usages = Arrays.copyOf(usages, index + 1);
            usages[index] = usage;
        } else {
            usages[index].become(usage);
        }
    }

    BanState standing() {
        if (standing == null) {
            standing = new BanState();
        }
        return standing;
    }

    void adjust(Adjustment adjustment, long now) {
        List<CompiledLimit> rules = adjustment.receipt().claim().quota().rules();
        long tokens = adjustment.tokens();
        for (int i = 0; i < rules.size() && tokens != 0; i++) {
            Usage usage = read(rules.get(i), now, false);
            if (tokens > 0) {
                usage.charge(tokens);
            } else {
                usage.refund(-tokens, adjustment.receipt().readings().get(i).mark());
            }
            keep(usage);
        }
        if (adjustment.endsAttempt()) {
            standing().endAttempt(now);
        }
    }

    /** Whether it has been the same as a new account since this moment. */
    boolean isIdleSince(long moment) {
        return Arrays.stream(usages).allMatch(usage -> usage.expiry() <= moment)
                && (standing == null || standing.expiry() <= moment);
    }

    private int indexOf(CompiledLimit rule) {
        int index = 0;
        while (index < usages.length && !usages[index].rule.slot().equals(rule.slot())) {
            index++;
        }
        return index;
    }

    /** The order in which accounts are locked. It also keeps a map fast when callers choose colliding ids. */
    @Override
    public int compareTo(Account other) {
        int byPolicy = policyId.compareTo(other.policyId);
        return byPolicy != 0 ? byPolicy : caller.compareTo(other.caller);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Account that && caller.equals(that.caller) && policyId.equals(that.policyId);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
