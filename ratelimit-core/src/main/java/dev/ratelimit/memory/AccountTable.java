package dev.ratelimit.memory;

import dev.ratelimit.Policy;
import dev.ratelimit.store.StoreCharge;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Internal: a capped set of accounts. When it is full, it drops those whose callers have the most left. */
public final class AccountTable<A extends Account> {
    private static final System.Logger LOG = System.getLogger(MemoryStore.class.getName());

    /** How often idle accounts are dropped, and how far the clock may step back without their being missed. */
    private static final long SWEEP_MICROS = 10_000_000;

    /** Ranking the whole table would stall requests, so it looks at this many accounts in turn and drops a quarter. */
    private static final int SAMPLE = 64;

    private static final long WARN_MICROS = 60_000_000;

    private final MemoryCap cap;
    private final Function<BudgetKey, A> newAccount;
    private final LongSupplier clockMicros;
    private final ConcurrentHashMap<BudgetKey, A> accounts = new ConcurrentHashMap<>();
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong lastSweep = new AtomicLong();

    private final Object evicting = new Object();
    private Iterator<A> hand = Collections.emptyIterator();
    private long warnedAt;

    private record Candidate(Account account, float worth) {}

    public AccountTable(MemoryCap cap, Function<BudgetKey, A> newAccount, LongSupplier clockMicros) {
        this.cap = cap;
        this.newAccount = newAccount;
        this.clockMicros = clockMicros;
    }

    /** Finds or adds an account. It may have to drop others, so the caller holds no account's monitor. */
    public A open(BudgetKey key) {
        return open(key, accounts.get(key));
    }

    public @Nullable A find(BudgetKey key) {
        return accounts.get(key);
    }

    /** As {@link #open(BudgetKey)}, given what {@link #find} has just returned. */
    public A open(BudgetKey key, @Nullable A known) {
        A found = known;
        if (bytes.get() > cap.bytes() || (found == null && accounts.mappingCount() >= cap.callers())) {
            evict();
        }
        if (found != null) {
            return found;
        }
        A added = newAccount.apply(key);
        found = accounts.putIfAbsent(key, added);
        if (found != null) {
            return found;
        }
        synchronized (added) {
            recount(added);
        }
        return added;
    }

    public List<A> open(List<StoreCharge> charges) {
        if (charges.size() == 1) {
            return List.of(open(BudgetKey.of(charges.get(0))));
        }
        List<A> opened = new ArrayList<>(charges.size());
        for (int i = 0; i < charges.size(); i++) {
            opened.add(open(BudgetKey.of(charges.get(i))));
        }
        return opened;
    }

    /**
     * Runs an action under an account's monitor. If the account has been dropped since, its successor takes its place.
     */
    public void update(A opened, Consumer<A> action) {
        for (A account = opened; ; account = open(opened.key())) {
            synchronized (account) {
                if (!account.closed) {
                    action.accept(account);
                    recount(account);
                    return;
                }
            }
        }
    }

    /** Runs an action under the monitors of all the charges' accounts. */
    public <T> T withAccounts(List<StoreCharge> charges, Function<List<A>, T> action) {
        while (true) {
            List<A> opened = open(charges);
            List<A> inLockOrder = opened;
            if (opened.size() > 1) {
                inLockOrder = new ArrayList<>(opened);
                inLockOrder.sort(Comparator.comparing(Account::key));
            }
            T result = lockAndApply(inLockOrder, 0, opened, action);
            if (result != null) {
                return result;
            }
        }
    }

    /** Sees every account that is there when it begins and is not dropped meanwhile. */
    public Iterator<A> iterator() {
        return accounts.values().iterator();
    }

    public void forEachOn(Policy policy, Consumer<A> action) {
        for (A account : accounts.values()) {
            if (account.key().policyId().equals(policy.id())) {
                update(account, action);
            }
        }
    }

    /** Drops idle accounts in the background, if it is time to. Cheaper than an expiry that each request moves. */
    public void sweepIfDue(long now) {
        long last = lastSweep.get();
        if (Math.abs(now - last) >= SWEEP_MICROS && lastSweep.compareAndSet(last, now) && last != 0) {
            ForkJoinPool.commonPool().execute(() -> sweep(now - SWEEP_MICROS));
        }
    }

    public long size() {
        return accounts.mappingCount();
    }

    /** Returns null if an account was dropped before its monitor was taken. */
    private <T> @Nullable T lockAndApply(List<A> toLock, int locked, List<A> opened, Function<List<A>, T> action) {
        if (locked == toLock.size()) {
            return action.apply(opened);
        }
        A account = toLock.get(locked);
        synchronized (account) {
            T result = account.closed ? null : lockAndApply(toLock, locked + 1, opened, action);
            recount(account);
            return result;
        }
    }

    private void sweep(long idleSince) {
        for (A account : accounts.values()) {
            synchronized (account) {
                if (account.expiry() <= idleSince) {
                    drop(account);
                }
            }
        }
    }

    private void evict() {
        synchronized (evicting) {
            long now = clockMicros.getAsLong();
            while (!accounts.isEmpty() && (bytes.get() > cap.bytes() || accounts.mappingCount() >= cap.callers())) {
                List<Candidate> sample = sample(now);
                for (Candidate candidate : sample.subList(0, (sample.size() + 3) / 4)) {
                    evict(candidate.account, now);
                }
            }
        }
    }

    /** The next accounts round the table, those worth least first. */
    private List<Candidate> sample(long now) {
        List<Candidate> sample = new ArrayList<>(SAMPLE);
        for (long left = Math.min(SAMPLE, accounts.mappingCount()); left > 0; left--) {
            hand = hand.hasNext() ? hand : iterator();
            if (hand.hasNext()) {
                A account = hand.next();
                sample.add(new Candidate(account, account.worth(now)));
            }
        }
        sample.sort((one, other) -> Float.compare(one.worth, other.worth));
        return sample;
    }

    private void evict(Account account, long now) {
        boolean losesUsage;
        synchronized (account) {
            losesUsage = account.isOnlyRecord(now);
            drop(account);
        }
        if (losesUsage && Math.abs(now - warnedAt) >= WARN_MICROS) {
            warnedAt = now;
            LOG.log(
                    Level.WARNING,
                    "The rate limiter's memory is full at " + size() + " callers and " + (bytes.get() >> 20)
                            + " MB, so it is forgetting the usage of those with the most left."
                            + " Raise ratelimit.memory.max-size or max-callers to keep more");
        }
    }

    private void drop(Account account) {
        account.dropping();
        account.closed = true;
        accounts.remove(account.key(), account);
        recount(account);
    }

    private void recount(Account account) {
        int now = account.closed ? 0 : (int) Math.min(account.bytes(), Integer.MAX_VALUE);
        if (now != account.countedBytes) {
            bytes.addAndGet((long) now - account.countedBytes);
            account.countedBytes = now;
        }
    }
}
