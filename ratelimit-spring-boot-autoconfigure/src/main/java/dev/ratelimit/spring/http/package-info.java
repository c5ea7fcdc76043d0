/** Internal. What every web stack shares: routes, addresses, headers and bodies. */
@NullMarked
package dev.ratelimit.spring.http;

import org.jspecify.annotations.NullMarked;
