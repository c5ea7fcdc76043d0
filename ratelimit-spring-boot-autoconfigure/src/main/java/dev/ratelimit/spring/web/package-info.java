/** From a request to its policies, callers and response. Start at {@code Gate}. */
@NullMarked
package dev.ratelimit.spring.web;

import org.jspecify.annotations.NullMarked;
