package dev.ratelimit.resilience;

import dev.ratelimit.Ledger;

/** A ledger that instances share, and that can fail. */
public interface Remote extends Ledger {
    /** False from a failure until a probe has succeeded. */
    boolean isUp();

    /** How many instances were last seen using it; at least 1. */
    int instances();
}
