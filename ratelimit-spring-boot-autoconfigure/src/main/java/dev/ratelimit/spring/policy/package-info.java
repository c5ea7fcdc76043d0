/** Internal. Keys, annotations and the admission of one piece of work, free of web types. */
@NullMarked
package dev.ratelimit.spring.policy;

import org.jspecify.annotations.NullMarked;
