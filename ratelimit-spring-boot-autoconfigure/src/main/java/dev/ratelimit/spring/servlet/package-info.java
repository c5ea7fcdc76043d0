/** Internal. The adapter for Spring MVC. */
@NullMarked
package dev.ratelimit.spring.servlet;

import org.jspecify.annotations.NullMarked;
