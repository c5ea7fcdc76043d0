package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** Caps the throttled requests that hold a thread at once, and gives no caller more than half the places. */
final class WaitingRoom {
    private final Semaphore places;
    private final int placesForOneCaller;
    private final Map<Caller, Integer> taken = new ConcurrentHashMap<>();

    WaitingRoom(int size) {
        places = new Semaphore(size);
        placesForOneCaller = Math.max(1, size / 2);
    }

    boolean tryEnter(Caller caller) {
        if (!places.tryAcquire()) {
            return false;
        }
        if (taken.merge(caller, 1, Integer::sum) > placesForOneCaller) {
            leave(caller);
            return false;
        }
        return true;
    }

    void leave(Caller caller) {
        taken.computeIfPresent(caller, (key, count) -> count == 1 ? null : count - 1);
        places.release();
    }
}
