package dev.ratelimit.memory;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.store.StoreCharge;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/** A capped set of accounts. Refused callers have room of their own, so that a flood of new ones cannot free them. */
final class Accounts {
    /** How often idle accounts are dropped, and how far the clock may step back without their being missed. */
    private static final long SWEEP_MICROS = 10_000_000;

    private final Cache<Account, Account> recent;
    private final Cache<Account, Account> refused;
    private final AtomicLong lastSweep = new AtomicLong();

    Accounts(long maxCallers) {
        long refusedRoom = maxCallers / 5;
        recent = Caffeine.newBuilder().maximumSize(maxCallers - refusedRoom).build();
        refused = Caffeine.newBuilder()
                .maximumSize(refusedRoom)
                // Unlocked, since the evicting thread may hold another account's monitor. A stale read costs one put.
                .<Account, Account>evictionListener((key, account, cause) -> {
                    if (account != null) {
                        account.sheltered = false;
                    }
                })
                .build();
    }

    Account open(StoreCharge claim) {
        Account wanted = new Account(claim.quota().policy().id(), claim.caller());
        Account found = recent.getIfPresent(wanted);
        if (found != null) {
            return found;
        }
        Account opened = Objects.requireNonNullElse(refused.getIfPresent(wanted), wanted);
        return Objects.requireNonNullElse(recent.asMap().putIfAbsent(opened, opened), opened);
    }

    void shelter(Account account) {
        if (!account.sheltered) {
            account.sheltered = true;
            refused.put(account, account);
        }
    }

    /** The caller holds the account's monitor. A closed account is dropped, so that opening it again finds another. */
    boolean isStillOpen(Account account) {
        if (account.closed) {
            close(account);
        }
        return !account.closed;
    }

    /** The caller holds the account's monitor. */
    void close(Account account) {
        account.closed = true;
        for (Cache<Account, Account> cache : List.of(refused, recent)) {
            cache.asMap().computeIfPresent(account, (key, kept) -> kept.closed ? null : kept);
        }
    }

    void closeAll(Predicate<Account> condition) {
        for (Cache<Account, Account> cache : List.of(refused, recent)) {
            for (Account account : cache.asMap().values()) {
                synchronized (account) {
                    if (condition.test(account)) {
                        close(account);
                    }
                }
            }
        }
    }

    /** Drops idle accounts in the background, if it is time to. Cheaper than an expiry that each request moves. */
    void sweepIfDue(long now) {
        long last = lastSweep.get();
        if (Math.abs(now - last) >= SWEEP_MICROS && lastSweep.compareAndSet(last, now) && last != 0) {
            ForkJoinPool.commonPool().execute(() -> closeAll(account -> account.isIdleSince(now - SWEEP_MICROS)));
        }
    }

    long size() {
        recent.cleanUp();
        refused.cleanUp();
        return recent.estimatedSize()
                + refused.asMap().keySet().stream()
                        .filter(account -> !recent.asMap().containsKey(account))
                        .count();
    }
}
