/** Internal. Limits the calls that Spring's HTTP clients make. */
@NullMarked
package dev.ratelimit.spring.client;

import org.jspecify.annotations.NullMarked;
