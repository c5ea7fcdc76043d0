package dev.ratelimit.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;

/** Times a tolerance as steady traffic would find it, although a race leaves it idle between its rounds. */
final class TolerantEntrant extends Entrant {
    /** An instance trusts what it knows of a caller for a minute. */
    private static final Duration MEET_AGAIN_AFTER = Duration.ofSeconds(55);

    private final Tolerant tolerant;
    private final Load proof;
    private final List<Double> sentPerRequest = new ArrayList<>();
    private final long countedAtNanos = System.nanoTime() + Tolerant.COUNTED_AFTER.toNanos();
    private long meetAtNanos = System.nanoTime();

    /**
     * Under {@code proof}, which may be the load itself, callers come often enough to need far fewer reports than
     * requests.
     */
    TolerantEntrant(Tolerant tolerant, Load load, Load proof) {
        super(Tolerant.NAME, Role.TOLERANT, load, Verdicts.ALL_ADMITTED);
        this.tolerant = tolerant;
        this.proof = proof;
    }

    @Override
    void warmUp() throws Exception {
        prepare();
        super.warmUp();
        awaitReports();
    }

    @Override
    void runRound(Duration length, DoubleSupplier redisCpuSeconds) throws Exception {
        prepare();
        super.runRound(length, redisCpuSeconds);
        awaitReports();
    }

    @Override
    Round timed(Duration length) throws Exception {
        long before = tolerant.sentToRedis();
        Round round = super.timed(length);
        sentPerRequest.add((double) (tolerant.sentToRedis() - before) / round.requests());
        return round;
    }

    @Override
    void finish() throws Exception {
        double share = sentPerRequest();
        if (!proof.equals(load)) {
            long before = tolerant.sentToRedis();
            long requests = checked(proof.run(Tolerant.REPORTS_WITHIN)).requests();
            share = (double) (tolerant.sentToRedis() - before) / requests;
            awaitReports();
        }
        Verdicts.require(share < 0.5, "Redis was sent " + share + " decisions and reports for each request");
    }

    @Override
    double sentPerRequest() {
        return Result.median(sentPerRequest);
    }

    private void prepare() throws Exception {
        TimeUnit.NANOSECONDS.sleep(countedAtNanos - System.nanoTime());
        if (System.nanoTime() - meetAtNanos >= 0) {
            meetAtNanos = System.nanoTime() + MEET_AGAIN_AFTER.toNanos();
            tolerant.meetEveryCaller();
        }
    }

    /** The last reports must not fall into another contender's round. */
    private void awaitReports() throws Exception {
        Thread.sleep(Tolerant.REPORTS_WITHIN.toMillis());
        for (long sent = -1; sent != tolerant.sentToRedis(); Thread.sleep(50)) {
            sent = tolerant.sentToRedis();
        }
    }
}
