/** Internal: reads and quotes the names and durations that people type. It can change in any release. */
@NullMarked
package dev.ratelimit.text;

import org.jspecify.annotations.NullMarked;
