/** Internal. The {@code ratelimit.*} properties, their checks, and the wiring. */
@NullMarked
package dev.ratelimit.spring.autoconfigure;

import org.jspecify.annotations.NullMarked;
