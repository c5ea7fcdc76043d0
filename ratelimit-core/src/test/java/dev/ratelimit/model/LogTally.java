package dev.ratelimit.model;

import java.util.TreeMap;

/** The sliding log, as the tokens charged at each moment. */
final class LogTally implements Tally {
    private static final long LARGEST_DEBT = 200_000;

    private final TreeMap<Long, Long> charges = new TreeMap<>();

    @Override
    public Ratio usedAt(Terms terms, long moment) {
        long sum = 0;
        for (long tokens : charges.tailMap(moment - terms.period(), false).values()) {
            sum += tokens;
        }
        return Ratio.of(sum);
    }

    @Override
    public Object charge(Terms terms, long tokens, long now) {
        forgetLapsed(terms, now);
        long moment = charges.isEmpty() ? now : Math.max(now, charges.lastKey());
        long counted = Math.min(tokens, LARGEST_DEBT - usedAt(terms, now).floor());
        if (counted > 0) {
            charges.merge(moment, counted, Long::sum);
        }
        return moment;
    }

    @Override
    public void refund(Terms terms, long tokens, Object receipt, long now) {
        forgetLapsed(terms, now);
        if (receipt instanceof Long moment) {
            charges.computeIfPresent(moment, (same, held) -> held > tokens ? held - tokens : null);
        }
    }

    @Override
    public void recharge(Terms terms, long tokens, Object receipt, long now) {
        forgetLapsed(terms, now);
        long moment = (Long) receipt;
        long counted = Math.min(tokens, LARGEST_DEBT - usedAt(terms, now).floor());
        if (moment > now - terms.period() && counted > 0) {
            charges.merge(Math.min(moment, now), counted, Long::sum);
        }
    }

    private void forgetLapsed(Terms terms, long now) {
        charges.headMap(now - terms.period(), true).clear();
    }
}
