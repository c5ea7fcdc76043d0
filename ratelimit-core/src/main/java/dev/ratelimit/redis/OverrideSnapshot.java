package dev.ratelimit.redis;

import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.store.StoredOverride;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * One copy of the overrides, Redis's or an instance's, with enough history to be merged with another.
 *
 * <p>Each change has a stamp, and for each id the latest change wins, so a copy that missed a removal cannot undo it.
 * Only the last {@value #KEPT_REMOVALS} removals are kept. The horizon stands for the rest: an override that is stamped
 * no later than the horizon, and is not in this copy, was removed.
 */
final class OverrideSnapshot {
    static final int KEPT_REMOVALS = 100;

    /** Instances' clocks differ, so an override is kept this long after it has lapsed here. */
    private static final Duration KEPT_PAST_EXPIRY = Duration.ofMinutes(1);

    /** An override and when it was set: in epoch milliseconds, or later if an earlier change had that stamp. */
    record Stamped(StoredOverride override, long stamp) {}

    private final Map<String, Stamped> byId = new HashMap<>();
    private final Map<String, Long> removalsByIdHash = new HashMap<>();
    private long horizon;
    private long latest;

    static String idHash(String id) {
        return CallerHasher.UNKEYED.hash(id);
    }

    Map<String, Stamped> overrides() {
        return byId;
    }

    long horizon() {
        return horizon;
    }

    long latest() {
        return latest;
    }

    /** Each removal's id hash and stamp, newest first. */
    List<Map.Entry<String, Long>> removals() {
        return removalsByIdHash.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue(Comparator.reverseOrder())
                        .thenComparing(Map.Entry.comparingByKey()))
                .map(Map.Entry::copyOf)
                .toList();
    }

    long nextStamp(Instant now) {
        return Math.max(now.toEpochMilli(), latest + 1);
    }

    void put(StoredOverride override, long stamp) {
        byId.put(override.id(), new Stamped(override, stamp));
        noteStamp(stamp);
    }

    void remove(String id, long stamp) {
        byId.remove(id);
        noteRemoval(idHash(id), stamp);
    }

    void noteRemoval(String idHash, long stamp) {
        if (stamp > horizon) {
            removalsByIdHash.merge(idHash, stamp, Math::max);
        }
        noteStamp(stamp);
    }

    void noteStamp(long stamp) {
        latest = Math.max(latest, stamp);
    }

    void raiseHorizon(long stamp) {
        horizon = Math.max(horizon, stamp);
        removalsByIdHash.values().removeIf(removed -> removed <= horizon);
        noteStamp(stamp);
    }

    /** What both copies know. Where stamps are equal, the other's override is taken. */
    OverrideSnapshot mergedWith(OverrideSnapshot other) {
        OverrideSnapshot merged = new OverrideSnapshot();
        for (OverrideSnapshot copy : List.of(this, other)) {
            OverrideSnapshot opposite = copy == this ? other : this;
            merged.raiseHorizon(copy.horizon);
            merged.noteStamp(copy.latest);
            copy.removalsByIdHash.forEach(merged::noteRemoval);
            copy.byId.forEach((id, stamped) -> {
                if (!opposite.outdates(id, stamped.stamp())) {
                    merged.byId.put(id, stamped);
                }
            });
        }
        return merged;
    }

    boolean knowsMoreRemovalsThan(OverrideSnapshot other) {
        return horizon != other.horizon || !removalsByIdHash.equals(other.removalsByIdHash);
    }

    boolean needsTidying(Instant now, String secretTag) {
        return removalsByIdHash.size() > KEPT_REMOVALS
                || byId.values().stream()
                        .map(Stamped::override)
                        .anyMatch(override -> isSpent(override, now) || takesTag(override, secretTag));
    }

    /** Only for a copy just merged with Redis's: a horizon past an override that it has not seen would remove that. */
    void tidy(Instant now, String secretTag) {
        for (Stamped stamped : List.copyOf(byId.values())) {
            StoredOverride old = stamped.override();
            if (isSpent(old, now)) {
                // As a removal, or a copy that still holds what this one replaced would bring that back.
                remove(old.id(), stamped.stamp());
            } else if (takesTag(old, secretTag)) {
                put(
                        new StoredOverride(old.id(), old.text(), old.firstFormatText(), secretTag, old.expiry()),
                        stamped.stamp());
            }
        }
        if (removalsByIdHash.size() > KEPT_REMOVALS) {
            raiseHorizon(removals().get(KEPT_REMOVALS).getValue());
        }
    }

    private boolean outdates(String id, long stamp) {
        Stamped own = byId.get(id);
        if (own != null) {
            return own.stamp() > stamp;
        }
        return stamp <= Objects.requireNonNullElse(removalsByIdHash.get(idHash(id)), horizon);
    }

    /** Format 1 does not say which secret an override was made under, so it is taken to be its first reader's. */
    private static boolean takesTag(StoredOverride override, String secretTag) {
        return override.secretTag().isEmpty() && !secretTag.isEmpty();
    }

    private static boolean isSpent(StoredOverride override, Instant now) {
        Instant expiry = override.expiry();
        return expiry != null && !now.isBefore(expiry.plus(KEPT_PAST_EXPIRY));
    }
}
