package dev.ratelimit;

import org.jspecify.annotations.Nullable;

/** Redis could not be asked. Decisions never throw this; they follow their policy's outage setting. */
public final class StoreUnavailableException extends RuntimeException {
    public StoreUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
