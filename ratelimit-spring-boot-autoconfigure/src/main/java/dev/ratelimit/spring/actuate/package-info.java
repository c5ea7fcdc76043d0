/**
 * What operators see and change: meters, health, the Actuator endpoint and its dashboard. Only the endpoint's class is
 * for applications, to name in security rules.
 */
@NullMarked
package dev.ratelimit.spring.actuate;

import org.jspecify.annotations.NullMarked;
