/** What applications import: the annotation and the hooks. */
@NullMarked
package dev.ratelimit.spring;

import org.jspecify.annotations.NullMarked;
