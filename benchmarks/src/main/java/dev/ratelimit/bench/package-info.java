/** Benchmarks against the peers. {@link dev.ratelimit.bench.Benchmarks} runs them. */
@NullMarked
package dev.ratelimit.bench;

import org.jspecify.annotations.NullMarked;
