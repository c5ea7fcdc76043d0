package dev.ratelimit.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.ratelimit.Adjustment;
import dev.ratelimit.Algorithm;
import dev.ratelimit.Answer;
import dev.ratelimit.CalendarWindows.Bounds;
import dev.ratelimit.Claim;
import dev.ratelimit.Quota;
import dev.ratelimit.Reading;
import dev.ratelimit.Rule;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Jobs packed as one call of {@code decide.lua}. All is little-endian, and each quantity is a double.
 *
 * <pre>
 * input   clock, count of whole keys, count of quotas, quota..., job...
 * quota   ban, has standing, shadow, count of rules, rule...
 * job     kind, count of claims, then for each claim of a decision:  quota, cost, patience, attempt, key...
 *                                     or for a correction:  quota, tokens, ends attempt, (key, mark)..., key
 * reply   for each claim of a decision:  (charged, wait, mark, remaining, reset)..., and its standing: ban, attempts
 * </pre>
 *
 * Each quota and key is sent once. Keys that are read whole come first and are numbered from 1. Sliding logs, which
 * are read in pages, come last and are numbered backwards from -1.
 */
final class Batch {
    private static final byte CHARGE = 0;
    private static final byte PEEK = 1;
    private static final byte ADJUST = 2;
    private static final int HEADER_BYTES = 21;
    private static final int MAX_JOB_BYTES_PER_WORK = 25;
    private static final int MAX_QUOTA_BYTES_PER_RULE = 128;

    private final List<Job> jobs;
    private final KeyLayout layout;
    private final int work;
    private final Map<Quota, Short> quotas = new LinkedHashMap<>();
    private final Map<String, Short> keyNumbers;
    private final List<byte[]> wholeKeys = new ArrayList<>();
    private final List<byte[]> pagedKeys = new ArrayList<>();
    private final ByteBuffer packedJobs;

    Batch(List<Job> jobs, KeyLayout layout) {
        this.jobs = jobs;
        this.layout = layout;
        int sum = 0;
        for (Job job : jobs) {
            sum += job.work;
        }
        work = sum;
        keyNumbers = new HashMap<>(2 * work);
        packedJobs = buffer(2 * jobs.size() + work * MAX_JOB_BYTES_PER_WORK);
        for (Job job : jobs) {
            packedJobs.put(job.adjustment != null ? ADJUST : job.peek ? PEEK : CHARGE);
            packedJobs.put((byte) job.claims.size());
            if (job.adjustment != null) {
                pack(job.adjustment, job.keys);
            } else {
                Iterator<String> keys = job.keys.iterator();
                job.claims.forEach(claim -> pack(claim, keys));
            }
        }
    }

    int work() {
        return work;
    }

    byte[][] keys() {
        byte[][] keys = wholeKeys.toArray(new byte[wholeKeys.size() + pagedKeys.size()][]);
        for (int i = 0; i < pagedKeys.size(); i++) {
            keys[keys.length - 1 - i] = pagedKeys.get(i);
        }
        // Even a batch with nothing in it needs a key, by which a cluster routes it.
        return keys.length > 0 ? keys : new byte[][] {layout.probe()};
    }

    byte[] argument(ScriptClock clock) {
        int rules = 0;
        for (Quota quota : quotas.keySet()) {
            rules += quota.rules().size();
        }
        ByteBuffer out = buffer(HEADER_BYTES + rules * MAX_QUOTA_BYTES_PER_RULE);
        long now = clock.epochMicros();
        out.put(flag(clock.isClients())).putDouble((double) now).putDouble((double) clock.graceMillis());
        out.putShort((short) wholeKeys.size()).putShort((short) quotas.size());
        for (Quota quota : quotas.keySet()) {
            out.putDouble((double) quota.banMicros())
                    .put(flag(quota.hasStanding()))
                    .put(flag(quota.isShadow()));
            out.put((byte) quota.rules().size());
            quota.rules().forEach(rule -> pack(rule, now, out));
        }
        byte[] argument = new byte[out.position() + packedJobs.position()];
        out.get(0, argument, 0, out.position());
        packedJobs.get(0, argument, out.position(), packedJobs.position());
        return argument;
    }

    void complete(byte[] reply) {
        ByteBuffer in = ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN);
        for (Job job : jobs) {
            Answer[] answers = new Answer[job.adjustment == null ? job.claims.size() : 0];
            for (int i = 0; i < answers.length; i++) {
                answers[i] = unpack(job.claims.get(i), in);
            }
            job.complete(List.of(answers));
        }
    }

    private void pack(Claim claim, Iterator<String> keys) {
        packQuota(claim.quota());
        packedJobs.putDouble((double) claim.cost()).putDouble((double) claim.patienceMicros());
        packedJobs.put(flag(claim.attempt()));
        for (Rule rule : claim.quota().rules()) {
            packKey(keys.next(), rule.algorithm() == Algorithm.SLIDING_LOG);
        }
        if (claim.quota().hasStanding()) {
            packKey(keys.next(), false);
        }
    }

    private void pack(Adjustment adjustment, List<String> keys) {
        Answer receipt = adjustment.receipt();
        List<Rule> rules = receipt.claim().quota().rules();
        packQuota(receipt.claim().quota());
        packedJobs.putDouble((double) adjustment.tokens()).put(flag(adjustment.endsAttempt()));
        for (int i = 0; i < rules.size() && adjustment.tokens() != 0; i++) {
            packKey(keys.get(i), rules.get(i).algorithm() == Algorithm.SLIDING_LOG);
            packedJobs.putDouble((double) receipt.readings().get(i).mark());
        }
        if (adjustment.endsAttempt()) {
            packKey(keys.get(rules.size()), false);
        }
    }

    private void packQuota(Quota quota) {
        packedJobs.putShort(quotas.computeIfAbsent(quota, added -> (short) (quotas.size() + 1)));
    }

    private void packKey(String name, boolean paged) {
        packedJobs.putShort(keyNumbers.computeIfAbsent(name, key -> {
            (paged ? pagedKeys : wholeKeys).add(KeyLayout.bytes(key));
            return (short) (paged ? -pagedKeys.size() : wholeKeys.size());
        }));
    }

    private static void pack(Rule rule, long now, ByteBuffer out) {
        out.put(rule.algorithm().toString().getBytes(US_ASCII)).put((byte) 0);
        putAll(out, rule.tokens(), rule.periodMicros(), rule.capacity());
        putAll(out, rule.maxCost(), rule.maxWaitMicros(), rule.maxUsed());
        out.put(flag(rule.calendar() != null));
        if (rule.calendar() != null) {
            Bounds bounds = rule.calendar().around(now);
            putAll(out, bounds.previousStart(), bounds.start(), bounds.end(), bounds.nextEnd());
        }
    }

    private static Answer unpack(Claim claim, ByteBuffer in) {
        Reading[] readings = new Reading[claim.quota().rules().size()];
        boolean charged = false;
        for (int i = 0; i < readings.length; i++) {
            charged = in.get() == 1;
            long wait = (long) in.getDouble();
            long mark = (long) in.getDouble();
            readings[i] = new Reading(wait, (long) in.getDouble(), (long) in.getDouble(), mark);
        }
        boolean hasStanding = claim.quota().hasStanding();
        long banMicros = hasStanding ? (long) in.getDouble() : 0;
        boolean attempts = hasStanding && in.getDouble() > 0;
        return new Answer(claim, List.of(readings), charged, banMicros, attempts, Answer.Source.STORE, 0);
    }

    private static void putAll(ByteBuffer out, long... quantities) {
        for (long quantity : quantities) {
            out.putDouble((double) quantity);
        }
    }

    private static byte flag(boolean value) {
        return (byte) (value ? 1 : 0);
    }

    private static ByteBuffer buffer(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
