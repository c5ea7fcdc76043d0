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
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps usage in this process, and decides exactly as Redis would. Past its cap it forgets callers, the rarely seen
 * first and those that it has refused last.
 */
public final class MemoryStore implements Store {
    /** A caller counts once for each policy that it has used, and takes about 300 bytes. */
    public static final long DEFAULT_MAX_CALLERS = 250_000;

    private static final StoreStatus STATUS = new StoreStatus("memory", true, 1, 0, 0);

    private final Clock clock;
    private final Accounts accounts;
    private final OverrideStore overrideStore;

    private MemoryStore(Clock clock, long maxCallers) {
        if (maxCallers < 10) {
            throw new IllegalArgumentException("The memory store needs room for 10 callers, but got " + maxCallers);
        }
        this.clock = clock;
        this.accounts = new Accounts(maxCallers);
        this.overrideStore = new MemoryOverrideStore(clock);
    }

    public static MemoryStore create() {
        return create(Clock.systemUTC());
    }

    public static MemoryStore create(Clock clock) {
        return create(clock, DEFAULT_MAX_CALLERS);
    }

    public static MemoryStore create(Clock clock, long maxCallers) {
        return new MemoryStore(clock, maxCallers);
    }

    @Override
    public CompletableFuture<List<ChargeResult>> decide(StoreRequest ask) {
        return CompletableFuture.completedFuture(
                ask.claims().size() == 1 ? List.of(decideAlone(ask.claims().get(0), ask.peek())) : decideTogether(ask));
    }

    private ChargeResult decideAlone(StoreCharge claim, boolean peek) {
        return fromAccount(
                claim, account -> tryOn(account, claim, nowMicros(), peek).conclude(!peek));
    }

    private List<ChargeResult> decideTogether(StoreRequest ask) {
        Account[] opened = new Account[ask.claims().size()];
        List<ChargeResult> answers = null;
        while (answers == null) {
            Arrays.setAll(opened, i -> accounts.open(ask.claims().get(i)));
            Account[] inLockOrder = opened.clone();
            Arrays.sort(inLockOrder);
            answers = lockAndDecide(ask, opened, inLockOrder, 0);
        }
        return answers;
    }

    /** Returns null if an account was closed before its lock was taken. */
    private @Nullable List<ChargeResult> lockAndDecide(
            StoreRequest ask, Account[] opened, Account[] toLock, int locked) {
        Account account = toLock[locked];
        synchronized (account) {
            if (!accounts.isStillOpen(account)) {
                return null;
            }
            return locked + 1 < toLock.length
                    ? lockAndDecide(ask, opened, toLock, locked + 1)
                    : decideLocked(ask, opened);
        }
    }

    private List<ChargeResult> decideLocked(StoreRequest ask, Account[] opened) {
        long now = nowMicros();
        boolean admitted = !ask.peek();
        Trial[] trials = new Trial[opened.length];
        for (int i = 0; i < trials.length; i++) {
            trials[i] = tryOn(opened[i], ask.claims().get(i), now, ask.peek());
            admitted &= !trials[i].vetoes();
        }
        ChargeResult[] answers = new ChargeResult[trials.length];
        for (int i = 0; i < trials.length; i++) {
            answers[i] = trials[i].conclude(admitted);
        }
        return List.of(answers);
    }

    private Trial tryOn(Account account, StoreCharge claim, long now, boolean peek) {
        Trial trial = new Trial(claim, account, now, peek);
        if (trial.vetoes()) {
            accounts.shelter(account);
        }
        accounts.sweepIfDue(now);
        return trial;
    }

    @Override
    public void adjust(List<Adjustment> adjustments) {
        for (Adjustment adjustment : adjustments) {
            withAccount(adjustment.receipt().claim(), account -> account.adjust(adjustment, nowMicros()));
        }
    }

    @Override
    public CompletableFuture<Void> reset(StoreCharge claim) {
        withAccount(claim, accounts::close);
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        accounts.closeAll(account -> account.isOn(policy.id()));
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

    private void withAccount(StoreCharge claim, Consumer<Account> action) {
        fromAccount(claim, account -> {
            action.accept(account);
            return account;
        });
    }

    private <T> T fromAccount(StoreCharge claim, Function<Account, T> action) {
        while (true) {
            Account account = accounts.open(claim);
            synchronized (account) {
                if (accounts.isStillOpen(account)) {
                    return action.apply(account);
                }
            }
        }
    }

    private long nowMicros() {
        return Durations.epochMicros(clock);
    }
}
