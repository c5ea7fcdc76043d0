package dev.ratelimit.memory;

/**
 * How much a store keeps on the heap. Past either number it forgets callers, those with the most left first.
 *
 * @param bytes about how much of the heap the callers may take
 * @param callers how many may be kept, each counted once for each policy that it has used
 */
public record MemoryCap(long bytes, long callers) {
    /** An eighth of the largest heap that this JVM may have, for any number of callers. */
    public static final MemoryCap DEFAULT = new MemoryCap(Runtime.getRuntime().maxMemory() / 8, Long.MAX_VALUE);

    public MemoryCap {
        if (bytes < 1 << 20) {
            throw new IllegalArgumentException("A store needs at least 1 MB of memory, but got " + bytes + " bytes");
        }
        if (callers < 10) {
            throw new IllegalArgumentException("A store needs room for 10 callers, but got " + callers);
        }
    }

    public MemoryCap withBytes(long otherBytes) {
        return new MemoryCap(otherBytes, callers);
    }

    public MemoryCap withCallers(long otherCallers) {
        return new MemoryCap(bytes, otherCallers);
    }
}
