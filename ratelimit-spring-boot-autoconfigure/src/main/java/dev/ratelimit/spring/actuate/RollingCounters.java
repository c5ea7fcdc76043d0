package dev.ratelimit.spring.actuate;

import java.time.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.LongAdder;

/**
 * Counters that also know what was added in the last 15 minutes. Counting only adds to a striped total. The first
 * thread in each step notes the totals, and a recent count is a total less an earlier note.
 */
final class RollingCounters {
    static final Duration STEP = Duration.ofSeconds(5);
    static final Duration MEMORY = Duration.ofMinutes(15);

    private static final long STEP_MILLIS = STEP.toMillis();
    static final int STEPS = (int) MEMORY.dividedBy(STEP);

    private final Clock clock;
    private final LongAdder[] totals;

    /** For each counter, a ring of its totals at the start of each step. */
    private final long[][] notes;

    private int newestNote;
    private volatile long currentStep;

    RollingCounters(int counters, Clock clock) {
        this.clock = clock;
        totals = new LongAdder[counters];
        Arrays.setAll(totals, counter -> new LongAdder());
        notes = new long[counters][STEPS];
        currentStep = stepNow();
    }

    void add(int counter, long amount) {
        if (stepNow() != currentStep) {
            catchUp();
        }
        totals[counter].add(amount);
    }

    long total(int counter) {
        return totals[counter].sum();
    }

    /** What each counter gained in a window that ends with the current step. */
    synchronized long[] within(Duration window) {
        catchUp();
        int stepsAgo = (int) window.dividedBy(STEP) - 1;
        long[] gains = new long[totals.length];
        Arrays.setAll(gains, counter -> total(counter) - note(counter, stepsAgo));
        return gains;
    }

    /** What each counter gained in each step of a window, oldest first. The last step is still running. */
    synchronized long[][] bySteps(Duration window) {
        catchUp();
        int steps = (int) window.dividedBy(STEP);
        long[][] gains = new long[totals.length][steps];
        for (int counter = 0; counter < totals.length; counter++) {
            for (int ago = 0; ago < steps; ago++) {
                long atEnd = ago == 0 ? total(counter) : note(counter, ago - 1);
                gains[counter][steps - 1 - ago] = atEnd - note(counter, ago);
            }
        }
        return gains;
    }

    /** The ring turns by the steps that have passed, so a clock that is set back loses and freezes nothing. */
    private synchronized void catchUp() {
        long step = stepNow();
        for (long passed = Math.min(step - currentStep, STEPS); passed > 0; passed--) {
            newestNote = (newestNote + 1) % STEPS;
            for (int counter = 0; counter < totals.length; counter++) {
                notes[counter][newestNote] = total(counter);
            }
        }
        currentStep = step;
    }

    private long note(int counter, int stepsAgo) {
        return notes[counter][Math.floorMod(newestNote - stepsAgo, STEPS)];
    }

    private long stepNow() {
        return clock.millis() / STEP_MILLIS;
    }
}
