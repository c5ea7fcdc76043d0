package dev.ratelimit.memory;

import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.Hold;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One budget's held tokens, or its places under a concurrency limit. Its twin is {@code holds.lua}. */
final class Holds {
    private static final int BYTES = 160;
    private static final int BYTES_PER_HOLD = 400;

    /** A hold that has a receipt is refunded if it lapses. */
    record Entry(long tokens, long lapsesAt, @Nullable ChargeResult receipt) {}

    private final Map<Long, Entry> byId = new HashMap<>();
    private long total;

    /** No hold lapses before this, so most decisions need not look at each. */
    private long firstLapse = Long.MAX_VALUE;

    private long lastLapse;

    long total() {
        return total;
    }

    /** Takes a hold, or replaces the one that has its id. */
    void put(long id, long tokens, @Nullable ChargeResult receipt, long now) {
        remove(id);
        long lapsesAt = now + Hold.LEASE_MICROS;
        byId.put(id, new Entry(tokens, lapsesAt, receipt));
        total += tokens;
        firstLapse = Math.min(firstLapse, lapsesAt);
        lastLapse = Math.max(lastLapse, lapsesAt);
    }

    /** Returns whether the hold was still there. */
    boolean renew(long id, long now) {
        Entry entry = byId.get(id);
        if (entry != null) {
            put(id, entry.tokens, entry.receipt, now);
        }
        return entry != null;
    }

    /** Takes one token off a hold, and returns whether it had one. */
    boolean takeOne(long id) {
        Entry entry = byId.get(id);
        if (entry == null || entry.tokens == 0) {
            return false;
        }
        byId.put(id, new Entry(entry.tokens - 1, entry.lapsesAt, entry.receipt));
        total--;
        return true;
    }

    @Nullable
    Entry remove(long id) {
        Entry entry = byId.remove(id);
        total -= entry == null ? 0 : entry.tokens;
        return entry;
    }

    /** Removes the holds that have lapsed, and returns them. */
    List<Entry> lapse(long now) {
        if (now < firstLapse) {
            return List.of();
        }
        List<Entry> lapsed = new ArrayList<>();
        firstLapse = Long.MAX_VALUE;
        for (Iterator<Entry> entries = byId.values().iterator(); entries.hasNext(); ) {
            Entry entry = entries.next();
            if (now < entry.lapsesAt) {
                firstLapse = Math.min(firstLapse, entry.lapsesAt);
            } else {
                entries.remove();
                total -= entry.tokens;
                lapsed.add(entry);
            }
        }
        return lapsed;
    }

    long expiry() {
        return total == 0 ? 0 : lastLapse;
    }

    long bytes() {
        return BYTES + (long) BYTES_PER_HOLD * byId.size();
    }
}
