/** Internal. The adapter for Spring WebFlux. */
@NullMarked
package dev.ratelimit.spring.reactive;

import org.jspecify.annotations.NullMarked;
