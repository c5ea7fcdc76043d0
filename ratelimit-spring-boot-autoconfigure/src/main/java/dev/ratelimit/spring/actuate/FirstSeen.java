package dev.ratelimit.spring.actuate;

import java.util.concurrent.atomic.AtomicLongArray;

/**
 * When this instance first saw each caller, in 512 KB and without a lock. That tells a customer from the callers that a
 * flood invents. A caller loses its slot only after an idle hour, so a flood can fill the table but displaces nobody.
 */
final class FirstSeen {
    private static final int SLOTS = 1 << 16;
    private static final int CHOICES = 4;
    private static final int IDLE_MINUTES = 60;

    /**
     * Each is empty, or has 32 bits of the second first seen, 16 of the caller's hash and 16 of the minute last seen.
     */
    private final AtomicLongArray slots = new AtomicLongArray(SLOTS);

    /**
     * Notes the caller, and returns for how many seconds it has been known. A slot is written once a minute at most.
     */
    long see(int callerHash, long epochSecond) {
        // Ids such as addresses have neighbouring hash codes, which the multiplication spreads.
        int hash = callerHash * 0x9E3779B9;
        char tag = (char) hash;
        char minute = (char) (epochSecond / 60);
        int free = -1;
        for (int choice = 0; choice < CHOICES; choice++) {
            int index = ((hash >>> 16) + choice) % SLOTS;
            long slot = slots.get(index);
            if (slot != 0 && (char) (slot >>> 16) == tag) {
                if ((char) slot != minute) {
                    slots.set(index, pack(slot >>> 32, tag, minute));
                }
                return Math.max(0, epochSecond - (slot >>> 32));
            }
            if (free < 0 && (slot == 0 || Math.abs((short) (minute - (char) slot)) > IDLE_MINUTES)) {
                free = index;
            }
        }
        if (free >= 0) {
            slots.set(free, pack(epochSecond, tag, minute));
        }
        return 0;
    }

    private static long pack(long firstSecond, char tag, char lastMinute) {
        return firstSecond << 32 | (long) tag << 16 | lastMinute;
    }
}
