package dev.ratelimit.redis.script;

import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import java.util.List;
import java.util.stream.IntStream;

/** One thing for the decision script to do. */
public sealed interface Command {
    /** Redis's effort, in token-bucket decisions. It is at least the number of steps. */
    int work();

    /**
     * Whether it changes the past of a sliding log that may be long, all of whose later entries must then be rewritten.
     */
    default boolean rewritesLongLog() {
        return false;
    }

    /** Decides a request. */
    record Decide(List<StoreCharge> charges, StoreRequest.Intent intent) implements Command {
        @Override
        public int work() {
            int work = 0;
            for (int i = 0; i < charges.size(); i++) {
                work += Work.of(charges.get(i));
            }
            return work;
        }
    }

    /** Changes one budget, whatever it has left. */
    sealed interface Correction extends Command {
        StoreCharge charge();
    }

    /** Corrects a charge that Redis made. */
    record Adjust(Adjustment adjustment) implements Correction {
        @Override
        public StoreCharge charge() {
            return adjustment.charge();
        }

        @Override
        public int work() {
            return Work.of(charge());
        }

        @Override
        public boolean rewritesLongLog() {
            return adjustment.tokens() < 0 && charge().limits().stream().anyMatch(Work::isLongLog);
        }

        boolean reachesLimits() {
            return adjustment.tokens() != 0 || adjustment.changesAttempt();
        }
    }

    /**
     * Charges every limit what was admitted within a tolerance, as of the last such admission, and reads the balance.
     */
    record Spend(StoreCharge charge, long tokens, long atMicros) implements Correction {
        public List<Report> asReports() {
            return IntStream.range(0, charge.limits().size())
                    .mapToObj(i ->
                            new Report(charge, i, tokens, charge.limits().get(i).refundTokenAt(atMicros)))
                    .toList();
        }

        @Override
        public int work() {
            return Work.of(charge);
        }
    }

    /** Closes a budget until a moment on Redis's clock. */
    record Pause(StoreCharge charge, long untilMicros) implements Correction {
        @Override
        public int work() {
            return 1;
        }
    }

    /**
     * Tells Redis what was admitted or refunded on one limit without it.
     *
     * @param charge any charge on the budget, of which the limit is at this index
     * @param refundToken names the window or the moment that was charged; nothing is charged if that is over
     */
    record Report(StoreCharge charge, int limitIndex, long tokens, long refundToken) implements Correction {
        public CompiledLimit limit() {
            return charge.limits().get(limitIndex);
        }

        public Report withTokens(long otherTokens) {
            return new Report(charge, limitIndex, otherTokens, refundToken);
        }

        @Override
        public int work() {
            return Work.of(limit());
        }

        @Override
        public boolean rewritesLongLog() {
            return Work.isLongLog(limit());
        }
    }
}
