package dev.ratelimit.store;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An override as an {@link OverrideStore} keeps it.
 *
 * @param firstFormatText what instances that know only format 1 are shown: the same change in that format, or else
 *     {@code text}, which they ignore with a warning
 * @param secretTag tells which key secret it was made under; empty if that is not known
 * @param expiry when the store may drop it; subscribers must not count on that
 */
public record StoredOverride(
        String id,
        String text,
        String firstFormatText,
        String secretTag,
        @Nullable Instant expiry) {}
