package dev.ratelimit.memory;

import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import dev.ratelimit.StoreStatus;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import dev.ratelimit.text.Durations;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps usage in this process, and decides exactly as Redis would. Past its {@linkplain MemoryCap cap} it forgets
 * callers, those with the most left first.
 */
public final class MemoryStore implements Store {
    private static final StoreStatus STATUS = new StoreStatus("memory", true, 1, 0, 0);

    private final Clock clock;
    private final AccountTable<Account> accounts;
    private final OverrideStore overrideStore;

    private MemoryStore(Clock clock, MemoryCap cap) {
        this.clock = clock;
        this.accounts = new AccountTable<>(cap, Account::new, this::nowMicros);
        this.overrideStore = new MemoryOverrideStore(clock);
    }

    public static MemoryStore create() {
        return create(Clock.systemUTC());
    }

    public static MemoryStore create(Clock clock) {
        return create(clock, MemoryCap.DEFAULT);
    }

    public static MemoryStore create(Clock clock, MemoryCap cap) {
        return new MemoryStore(clock, cap);
    }

    @Override
    public CompletableFuture<List<ChargeResult>> decide(StoreRequest request) {
        return CompletableFuture.completedFuture(accounts.withAccounts(request.charges(), locked -> {
            long now = nowMicros();
            accounts.sweepIfDue(now);
            return Trial.decide(request.charges(), request.intent(), locked, now);
        }));
    }

    @Override
    public void adjust(List<Adjustment> adjustments) {
        for (Adjustment adjustment : adjustments) {
            accounts.update(
                    accounts.open(BudgetKey.of(adjustment.charge())),
                    account -> account.adjust(adjustment, nowMicros()));
        }
    }

    @Override
    public void pause(StoreCharge charge, long micros) {
        accounts.update(accounts.open(BudgetKey.of(charge)), account -> account.pauseUntil(nowMicros() + micros));
    }

    @Override
    public CompletableFuture<Void> reset(StoreCharge charge) {
        accounts.update(accounts.open(BudgetKey.of(charge)), Account::clear);
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        accounts.forEachOn(policy, Account::clear);
        return CompletableFuture.completedFuture(null);
    }

    /** How many callers are kept, each counted once for each policy. */
    public long size() {
        return accounts.size();
    }

    @Override
    public StoreStatus status() {
        return STATUS;
    }

    @Override
    public OverrideStore overrideStore() {
        return overrideStore;
    }

    /** Does nothing, since this store starts no thread. */
    @Override
    public void close() {}

    private long nowMicros() {
        return Durations.epochMicros(clock);
    }
}
