package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Finds the callers refused most in the last 15 minutes, in fixed space and without a lock.
 *
 * <p>Each minute has a table of seats, and a caller may sit in one of a few. A caller who finds them all taken votes
 * against one holder, and takes the seat once the votes outnumber that holder's refusals. So a caller with well over
 * 1/256 of a minute's refusals keeps its seat through any flood of one-off callers, and no count is ever too high.
 */
final class MostRefused {
    static final int MINUTES = (int) RollingCounters.MEMORY.toMinutes();
    static final int SEATS = 256;

    /** A seat keeps its caller's id, so longer ids are not counted. This is Tomcat's limit on all headers together. */
    static final int LONGEST_ID = 8192;

    private static final int CHOICES = 4;

    /** One caller's refusals by one policy within one minute. */
    record Seat(long minute, Policy policy, Caller caller, LongAdder refusals, LongAdder votesAgainst) {}

    private final Clock clock;
    private final AtomicReferenceArray<@Nullable Seat> seats = new AtomicReferenceArray<>(MINUTES * SEATS);

    MostRefused(Clock clock) {
        this.clock = clock;
    }

    void count(Policy policy, Caller caller) {
        if (caller.id().length() > LONGEST_ID) {
            return;
        }
        long minute = minuteNow();
        // Ids such as addresses have neighbouring hash codes, which the multiplication spreads.
        int hash = ((caller.hashCode() + policy.id().hashCode()) * 0x9E3779B9) >>> 16;
        for (int choice = 0; choice < CHOICES; choice++) {
            int index = indexOf(minute, hash + choice);
            Seat seat = seats.get(index);
            if (seat == null || seat.minute() != minute) {
                seat = take(index, seat, minute, policy, caller);
            }
            if (seat != null
                    && seat.policy().id().equals(policy.id())
                    && seat.caller().equals(caller)) {
                seat.refusals().increment();
                return;
            }
        }
        int index = indexOf(minute, hash + ThreadLocalRandom.current().nextInt(CHOICES));
        Seat holder = seats.get(index);
        if (holder != null) {
            holder.votesAgainst().increment();
            if (holder.votesAgainst().sum() > holder.refusals().sum()) {
                Seat seat = new Seat(minute, policy, caller, new LongAdder(), new LongAdder());
                seat.refusals().increment();
                seats.compareAndSet(index, holder, seat);
            }
        }
    }

    /** The seats of the last 15 minutes. A caller has one for each minute in which it was refused. */
    List<Seat> recent() {
        long now = minuteNow();
        List<Seat> recent = new ArrayList<>();
        for (int i = 0; i < seats.length(); i++) {
            Seat seat = seats.get(i);
            if (seat != null && Math.abs(now - seat.minute()) < MINUTES) {
                recent.add(seat);
            }
        }
        return recent;
    }

    /** Returns whoever has the seat afterwards, since another thread may have been quicker. */
    private @Nullable Seat take(int index, @Nullable Seat stale, long minute, Policy policy, Caller caller) {
        seats.compareAndSet(index, stale, new Seat(minute, policy, caller, new LongAdder(), new LongAdder()));
        return seats.get(index);
    }

    private static int indexOf(long minute, int position) {
        return Math.floorMod(minute, MINUTES) * SEATS + position % SEATS;
    }

    private long minuteNow() {
        return TimeUnit.MILLISECONDS.toMinutes(clock.millis());
    }
}
