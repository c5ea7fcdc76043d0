package dev.ratelimit.redis.script;

import dev.ratelimit.redis.script.Steps.End;
import dev.ratelimit.redis.script.Steps.Kind;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.StoreCharge;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Jobs packed as one call of {@code decide.lua}. All is little-endian, and each quantity is a double.
 *
 * <pre>
 * input   whose clock, its time, grace, count of whole keys, count of rules, rule..., step...
 * rule    algorithm, tokens, period, capacity, longest wait, most used, whether the edges of calendar windows follow
 * step    kind, what it ends, number of its rule, number of its key, cost, patience, extra
 * </pre>
 *
 * A decision's enforced claims are one group of {@link Steps}, and each of its shadow claims is another.
 */
public final class Batch {
    private static final int HEADER_BYTES = 21;

    private final List<Job> jobs;
    private final KeyLayout layout;
    private final int work;
    private final BatchKeys keys;
    private final Map<CompiledPolicy, BatchPolicy> quotas = new LinkedHashMap<>();
    private final Steps steps;
    private final @Nullable Totals totals;
    private int ruleCount;

    public Batch(List<Job> jobs, KeyLayout layout) {
        this.jobs = jobs;
        this.layout = layout;
        int sum = 0;
        for (Job job : jobs) {
            sum += job.work;
        }
        work = sum;
        keys = new BatchKeys(work);
        steps = new Steps(work);
        for (Job job : jobs) {
            if (job.adjustment == null) {
                addDecision(job.claims, job.peek);
            } else {
                addAdjustment(job.adjustment);
            }
        }
        totals = Totals.of(jobs, steps, keys.count());
    }

    public int work() {
        return work;
    }

    public byte[][] keys() {
        // Even a batch with nothing in it needs a key, by which a cluster routes it.
        return keys.count() > 0 ? keys.inOrder() : new byte[][] {layout.probe()};
    }

    public byte[] argument(ScriptClock clock) {
        Steps first = totals == null ? new Steps(0) : totals.steps();
        int atMost = HEADER_BYTES + ruleCount * BatchPolicy.MAX_BYTES_PER_RULE + first.bytes() + steps.bytes();
        ByteBuffer out = ByteBuffer.allocate(atMost).order(ByteOrder.LITTLE_ENDIAN);
        long now = clock.epochMicros();
        out.put((byte) (clock.isClients() ? 1 : 0)).putDouble((double) now).putDouble((double) clock.graceMillis());
        out.putShort((short) keys.wholeCount()).putShort((short) ruleCount);
        quotas.values().forEach(quota -> quota.packRules(now, out));
        first.copyTo(out);
        steps.copyTo(out);
        return Arrays.copyOf(out.array(), out.position());
    }

    public void complete(byte[] bytes) {
        Reply reply = new Reply(bytes, totals);
        for (Job job : jobs) {
            job.complete(job.adjustment == null ? reply.answer(job.claims) : List.of());
        }
    }

    private void addDecision(List<StoreCharge> claims, boolean peek) {
        boolean anyEnforced = false;
        for (int i = 0; i < claims.size(); i++) {
            if (!claims.get(i).quota().isShadow()) {
                addClaim(claims.get(i), peek ? Kind.PEEK : Kind.CHARGE);
                anyEnforced = true;
            }
        }
        steps.end(End.GROUP);
        for (int i = 0; i < claims.size(); i++) {
            if (claims.get(i).quota().isShadow()) {
                addClaim(claims.get(i), peek ? Kind.PEEK : anyEnforced ? Kind.FOLLOW : Kind.CHARGE);
                steps.end(End.GROUP);
            }
        }
    }

    private void addClaim(StoreCharge claim, Kind kind) {
        CompiledPolicy quota = claim.quota();
        boolean mayBan = quota.banMicros() > 0 && !quota.isShadow() && kind != Kind.PEEK;
        for (int i = 0; i < quota.rules().size(); i++) {
            CompiledLimit rule = quota.rules().get(i);
            double banPast = mayBan ? (double) rule.maxWaitMicros() : Steps.ANY_WAIT;
            if (claim.cost() > rule.maxCost()) {
                addStep(kind, claim, i, 0, Steps.NO_WAIT_FITS, banPast);
            } else {
                addStep(kind, claim, i, claim.cost(), (double) claim.patienceMicros(rule), banPast);
            }
        }
        if (quota.hasStanding()) {
            addStep(kind, claim, quota.rules().size(), claim.attempt() ? 1 : 0, 0, 0);
        }
        steps.end(End.CLAIM);
    }

    private void addAdjustment(Adjustment adjustment) {
        ChargeResult receipt = adjustment.receipt();
        int rules = receipt.claim().quota().rules().size();
        for (int i = 0; i < rules && adjustment.tokens() != 0; i++) {
            double mark = (double) receipt.readings().get(i).mark();
            addStep(Kind.ADJUST, receipt.claim(), i, adjustment.tokens(), Steps.ANY_WAIT, mark);
        }
        if (adjustment.endsAttempt()) {
            addStep(Kind.ADJUST, receipt.claim(), rules, -1, Steps.ANY_WAIT, 0);
        }
        steps.end(End.GROUP);
    }

    private void addStep(Kind kind, StoreCharge claim, int ruleIndex, long cost, double patience, double extra) {
        BatchPolicy quota = quotas.get(claim.quota());
        if (quota == null) {
            quota = new BatchPolicy(claim.quota(), ruleCount + 1, layout, keys);
            quotas.put(claim.quota(), quota);
            ruleCount += quota.ruleCount();
        }
        steps.add(kind, quota.ruleNumber(ruleIndex), quota.keyNumber(claim, ruleIndex), cost, patience, extra);
    }
}
