/** Support for the tests of an application: start at {@link dev.ratelimit.spring.test.AutoConfigureRateLimit}. */
@NullMarked
package dev.ratelimit.spring.test;

import org.jspecify.annotations.NullMarked;
