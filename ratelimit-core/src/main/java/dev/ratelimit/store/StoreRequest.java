package dev.ratelimit.store;

import java.util.List;

/**
 * Claims to decide together, no two of them on one budget.
 *
 * @param peek whether to answer without changing anything
 * @param waitedNanos how much of the store's timeout this request has already spent
 */
public record StoreRequest(List<StoreCharge> claims, boolean peek, long waitedNanos) {}
