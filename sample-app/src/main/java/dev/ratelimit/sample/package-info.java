/** A small messaging API. Its limits are in {@code application.yml}. */
@NullMarked
package dev.ratelimit.sample;

import org.jspecify.annotations.NullMarked;
