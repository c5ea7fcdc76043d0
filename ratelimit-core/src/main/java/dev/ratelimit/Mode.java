package dev.ratelimit;

/** Whether a policy's refusals take effect. */
public enum Mode {
    ENFORCE,
    /** Counts usage and what would be refused, but never refuses, delays or bans. */
    SHADOW,
    OFF
}
