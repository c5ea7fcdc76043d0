/** Internal. Limits the methods of any bean, through a proxy. */
@NullMarked
package dev.ratelimit.spring.method;

import org.jspecify.annotations.NullMarked;
