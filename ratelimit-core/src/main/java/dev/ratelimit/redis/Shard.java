package dev.ratelimit.redis;

import dev.ratelimit.Policy;
import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.memory.AccountTable;
import dev.ratelimit.memory.BudgetKey;
import dev.ratelimit.redis.script.Command;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import dev.ratelimit.store.UsageStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The keys under one hash tag, on which every decision is atomic. It asks Redis, or in an outage the fallback. */
final class Shard implements Batcher.Leftovers {
    private final AccountTable<Balance> balances;
    private final Executor background;
    private final ShardClock clock;
    private final Batcher batcher;
    private final Link link;
    private final LocalFallback fallback;
    private final Reporter reporter;
    private final Tolerance tolerance;
    private final Eraser eraser;
    private final PolicyUsers policyUsers;
    private final InstanceCount instanceCount;

    Shard(String name, KeyLayout layout, ShardSettings settings, Heartbeat heartbeat, AccountTable<Balance> balances) {
        policyUsers = settings.policyUsers();
        this.balances = balances;
        background = settings.background();
        clock = new ShardClock(settings.clock());
        batcher = new Batcher(layout, settings, clock, this);
        fallback = new LocalFallback(this, balances);
        reporter = new Reporter(this, balances, batcher, background);
        tolerance = new Tolerance(this, batcher, background);
        instanceCount = settings.instanceCount().apply(heartbeat);
        link = new Link(name, layout, settings, heartbeat, batcher, reporter, tolerance);
        eraser = new Eraser(link, layout);
    }

    /** As {@link UsageStore#decide}, given the charges' balances. */
    CompletableFuture<List<ChargeResult>> decide(StoreRequest request, List<Balance> opened) {
        for (int i = 0; i < opened.size(); i++) {
            reporter.report(opened.get(i));
            if (request.charges().get(i).policy().tolerance() > 0) {
                tolerance.report(opened.get(i));
            }
        }
        Job job = new Job(new Command.Decide(request.charges(), request.intent()));
        if (!batcher.submit(job)) {
            link.noteDecisionWithoutRedis();
            return CompletableFuture.completedFuture(decideLocally(request));
        }
        return job.handleAsync(
                (results, failure) -> failure == null ? record(results, opened, job.sequence) : decideLocally(request),
                request.executor());
    }

    void adjust(Adjustment adjustment) {
        Balance balance = balances.open(BudgetKey.of(adjustment.charge()));
        if (adjustment.charge().policy().tolerance() > 0) {
            if (adjustment.receipt().source() == ChargeResult.Source.ESTIMATE
                    && tolerance.takeBack(balance, adjustment)) {
                return;
            }
            tolerance.report(balance);
        }
        if (adjustment.receipt().source() != ChargeResult.Source.STORE) {
            balances.update(balance, locked -> fallback.adjustOwnCharge(locked, adjustment));
        } else if (!send(adjustment, balance)) {
            balances.update(balance, locked -> {
                fallback.adjustRedisCharge(locked, adjustment);
                locked.addUnreported(this, new Command.Adjust(adjustment), nowMicros());
            });
        }
        reporter.report(balance);
        // Counted after it is queued, so that whoever reads the new count asks Redis after it.
        if (adjustment.tokens() != 0) {
            balance.changed();
        }
    }

    void pause(StoreCharge charge, long micros) {
        Balance opened = balances.open(BudgetKey.of(charge));
        long now = nowMicros();
        balances.update(opened, balance -> {
            balance.pause(now + micros);
            balance.addUnreported(this, new Command.Pause(charge, now + micros), now);
        });
        reporter.report(opened);
        opened.changed();
    }

    CompletableFuture<Void> reset(StoreCharge charge) {
        return reset(
                () -> eraser.erase(charge), forget -> balances.update(balances.open(BudgetKey.of(charge)), forget));
    }

    CompletableFuture<Void> resetAll(Policy policy, Predicate<Balance> isHere) {
        return reset(
                () -> eraser.eraseAll(policy),
                forget -> balances.forEachOn(policy, balance -> {
                    if (isHere.test(balance)) {
                        forget.accept(balance);
                    }
                }));
    }

    @Override
    public void notRun(Command.Correction correction) {
        balances.update(
                balances.open(BudgetKey.of(correction.charge())),
                balance -> balance.addUnreported(this, correction, nowMicros()));
    }

    /** The request has been charged to its share since, or refused, so what Redis charged is refunded. */
    @Override
    public void ranUnheard(List<ChargeResult> results) {
        for (ChargeResult result : results) {
            if (result.charged()) {
                notRun(new Command.Adjust(Adjustment.refund(result)));
            }
        }
    }

    /** Admits a charge within its policy's tolerance, or returns null if Redis must decide. */
    @Nullable
    ChargeResult tryAdmitAhead(StoreCharge charge, Balance balance, long nanos) {
        boolean mayAdmit = isUp() && instanceCount.isCountedByAll(nanos);
        return mayAdmit ? tolerance.tryAdmit(charge, balance, nanos, clock.nowMicros(nanos)) : null;
    }

    void report(Balance balance) {
        reporter.report(balance);
    }

    Link link() {
        return link;
    }

    boolean isUp() {
        return batcher.isUp();
    }

    long degradedDecisions() {
        return fallback.decisions();
    }

    int instances() {
        return instanceCount.instances();
    }

    /** Among how many instances a policy's budgets are shared in an outage. */
    int instancesUsing(Policy policy) {
        return policyUsers.among(instances(), policy);
    }

    long nowMicros() {
        return clock.nowMicros();
    }

    long lastSequence() {
        return batcher.lastSequence();
    }

    private List<ChargeResult> record(List<ChargeResult> results, List<Balance> opened, long sequence) {
        for (int i = 0; i < results.size(); i++) {
            ChargeResult result = results.get(i);
            recordReply(opened.get(i), sequence, balance -> balance.recordDecision(result, sequence));
            balances.sweepIfDue(result.atMicros());
        }
        return results;
    }

    /**
     * If the balance has been dropped since Redis was asked, the reply goes to its successor. That must not spend ahead
     * from it, since it knows nothing of what the dropped one spent meanwhile.
     */
    @SuppressWarnings("ReferenceEquality")
    private void recordReply(Balance opened, long sequence, Consumer<Balance> record) {
        balances.update(opened, balance -> {
            record.accept(balance);
            if (balance != opened) {
                balance.distrust(sequence);
            }
        });
    }

    private List<ChargeResult> decideLocally(StoreRequest request) {
        List<ChargeResult> results = fallback.decide(request);
        balances.sweepIfDue(nowMicros());
        // Redis may have come back since, and its catching up have passed these balances.
        if (batcher.isUp()) {
            balances.open(request.charges()).forEach(reporter::report);
        }
        return results;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for an adjustment.
    private boolean send(Adjustment adjustment, Balance opened) {
        reporter.report(opened);
        Job job = new Job(new Command.Adjust(adjustment));
        if (!batcher.submit(job)) {
            return false;
        }
        if (adjustment.tokens() > 0) {
            balances.update(opened, balance -> balance.distrust(job.sequence - 1));
        }
        // Most adjustments only confirm a stage, which changes nothing that a share starts from.
        if (adjustment.tokens() != 0 || adjustment.changesAttempt() || adjustment.place() != Adjustment.Change.NONE) {
            job.whenCompleteAsync(
                    (results, failure) -> recordReply(opened, job.sequence, balance -> {
                        if (failure == null) {
                            balance.recordAdjustment(adjustment, results.get(0), job.sequence);
                        } else {
                            fallback.adjustRedisCharge(balance, adjustment);
                        }
                    }),
                    background);
        }
        return true;
    }

    /**
     * Erasing goes past the queue, so it first waits for that, or a debt still in it would outlive the reset. The
     * balances are forgotten before, so that nothing more is reported, and after, since Redis refuses until then.
     */
    private CompletableFuture<Void> reset(
            Supplier<CompletableFuture<Void>> erase, Consumer<Consumer<Balance>> onBalances) {
        Runnable forget = () -> onBalances.accept(balance -> balance.reset(lastSequence()));
        forget.run();
        if (!batcher.isUp()) {
            return CompletableFuture.failedFuture(new StoreUnavailableException("Redis is unavailable", null));
        }
        return batcher.flush()
                .thenCompose(flushed -> erase.get())
                .whenCompleteAsync((done, failure) -> forget.run(), background);
    }
}
