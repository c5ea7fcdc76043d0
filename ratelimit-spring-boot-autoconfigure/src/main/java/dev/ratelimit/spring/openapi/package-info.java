/** Internal. Adds each operation's limits to the OpenAPI documents that springdoc serves. */
@NullMarked
package dev.ratelimit.spring.openapi;

import org.jspecify.annotations.NullMarked;
