package dev.ratelimit.redis;

import dev.ratelimit.store.UsageStore;

/** A ledger that instances share, and that can fail. */
interface Remote extends UsageStore {
    /** False from a failure until a probe has succeeded. */
    boolean isUp();

    /** How many instances were last seen using it; at least 1. */
    int instances();
}
