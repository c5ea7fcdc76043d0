package dev.ratelimit.memory;

/** Exact division of products that pass 64 bits, as tokens times microseconds do. */
final class WideMath {
    private WideMath() {}

    /** The floor of (a * b + c) / divisor, which must itself fit in a long. */
    static long floor(long a, long b, long c, long divisor) {
        long dividend = a * b + c;
        if (Math.abs((double) a * b) < 0x1p62 && dividend >= 0) {
            return dividend < divisor ? 0 : dividend / divisor;
        }
        // The estimate is so close that what it leaves over is small, and so is right although both products wrap.
        long estimate = (long) (((double) a * b + c) / divisor);
        return estimate + Math.floorDiv(dividend - estimate * divisor, divisor);
    }

    /** The ceiling of (a * b + c) / divisor. */
    static long ceiling(long a, long b, long c, long divisor) {
        return floor(a, b, c + divisor - 1, divisor);
    }
}
