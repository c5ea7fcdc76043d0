package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Caps the requests that wait at once. One caller's requests for a turn get half the places at most. When the room is
 * full, a newcomer evicts the newest waiter that has more than its share, so no caller or policy shuts the others out.
 */
final class WaitingRoom {
    /** {@code number} counts up as places are taken. */
    record Place(WaitingRoom room, long number, Policy policy, Caller caller, Runnable onEvicted) {}

    private static final Comparator<Place> OLDEST_FIRST = Comparator.comparingLong(Place::number);

    private final int size;
    private final int half;
    private final Map<Policy, TreeSet<Place>> byPolicy = new HashMap<>();
    private final Map<Caller, Integer> byCaller = new HashMap<>();
    private final TreeSet<Place> beyondHalf = new TreeSet<>(OLDEST_FIRST);
    private int taken;
    private long numbers;

    WaitingRoom(int size) {
        this.size = size;
        this.half = Math.max(1, size / 2);
    }

    /** A free place for a request that may have to wait for a turn, or null. It evicts nobody. */
    synchronized @Nullable Place tryEnter(Policy policy, Caller caller, Runnable onEvicted) {
        return taken < size && !hasHalf(caller) ? add(policy, caller, onEvicted) : null;
    }

    /** Whether {@link #enter} would find a place to wait for a turn. */
    synchronized boolean hasPlaceFor(Policy policy, Caller caller) {
        return !hasHalf(caller) && (taken < size || toEvict(policy) != null);
    }

    /**
     * A place for a request that must wait, or null. A wait for held tokens is short and no fault of the caller's, so
     * it may use free places beyond the caller's half, until someone else needs them.
     */
    @Nullable
    Place enter(Policy policy, Caller caller, boolean forHolds, Runnable onEvicted) {
        Place evicted;
        Place place;
        synchronized (this) {
            if (taken < size) {
                return forHolds || !hasHalf(caller) ? add(policy, caller, onEvicted) : null;
            }
            evicted = hasHalf(caller) ? null : toEvict(policy);
            if (evicted == null) {
                return null;
            }
            leave(evicted);
            place = add(policy, caller, onEvicted);
        }
        evicted.onEvicted.run();
        return place;
    }

    /** Has no effect on a place that was left or evicted already. */
    synchronized void leave(Place place) {
        TreeSet<Place> places = byPolicy.get(place.policy);
        if (places != null && places.remove(place)) {
            taken--;
            beyondHalf.remove(place);
            byCaller.computeIfPresent(place.caller, (caller, count) -> count == 1 ? null : count - 1);
            if (places.isEmpty()) {
                byPolicy.remove(place.policy);
            }
        }
    }

    private boolean hasHalf(Caller caller) {
        return byCaller.getOrDefault(caller, 0) >= half;
    }

    private Place add(Policy policy, Caller caller, Runnable onEvicted) {
        Place place = new Place(this, numbers++, policy, caller, onEvicted);
        taken++;
        byPolicy.computeIfAbsent(policy, absent -> new TreeSet<>(OLDEST_FIRST)).add(place);
        if (byCaller.merge(caller, 1, Integer::sum) > half) {
            beyondHalf.add(place);
        }
        return place;
    }

    private @Nullable Place toEvict(Policy newcomers) {
        if (!beyondHalf.isEmpty()) {
            return beyondHalf.last();
        }
        int own = byPolicy.containsKey(newcomers) ? byPolicy.get(newcomers).size() : 0;
        return byPolicy.values().stream()
                .max(Comparator.comparingInt(TreeSet::size))
                .filter(fullest -> fullest.size() > own + 1)
                .map(TreeSet::last)
                .orElse(null);
    }
}
