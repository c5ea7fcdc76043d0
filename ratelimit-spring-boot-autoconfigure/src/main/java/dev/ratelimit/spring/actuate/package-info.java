/** What operators see and change: meters, health, the Actuator endpoint and its dashboard. */
@NullMarked
package dev.ratelimit.spring.actuate;

import org.jspecify.annotations.NullMarked;
