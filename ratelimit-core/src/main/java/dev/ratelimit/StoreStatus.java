package dev.ratelimit;

/**
 * A store's health, as this instance sees it.
 *
 * @param type {@code redis} or {@code memory}
 * @param up false while any shard cannot be asked
 * @param instances how many instances were last seen sharing the store
 * @param outages how many outages have begun
 * @param degradedDecisions how many decisions were made without Redis
 */
public record StoreStatus(String type, boolean up, int instances, long outages, long degradedDecisions) {}
