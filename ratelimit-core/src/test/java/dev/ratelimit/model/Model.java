package dev.ratelimit.model;

import dev.ratelimit.Caller;
import dev.ratelimit.Count;
import dev.ratelimit.Ending;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import dev.ratelimit.Refusal;
import dev.ratelimit.model.Tally.Terms;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** What a limiter must decide, worked out naively. */
final class Model {
    private static final long SECOND = 1_000_000;
    private static final long LEASE = 12 * SECOND;

    /** What a decision says about one limit. */
    record Line(Refusal refusal, long remaining, long resetMicros, long retryMicros) {}

    private record Account(Policy policy, String caller) {}

    private static final class Books {
        final Map<Duration, Tally> tallies = new HashMap<>();
        long bannedUntil;
        long sparedUntil;

        /** When each attempt in flight, and each place, lapses. */
        final Map<Part, Long> attempts = new LinkedHashMap<>();

        final Map<Part, Long> places = new HashMap<>();
    }

    private final Map<Account, Books> accounts = new HashMap<>();

    void reset(Policy policy, Caller caller) {
        accounts.remove(new Account(policy, caller.id()));
    }

    List<Part> decide(List<Policy> policies, Caller caller, long cost, long mayWait, boolean peek, long now) {
        List<Part> parts = policies.stream()
                .map(policy -> new Part(policy, caller, cost, mayWait, peek, now))
                .toList();
        boolean admitted = parts.stream().allMatch(part -> part.fits || part.policy.mode() == Mode.SHADOW);
        parts.forEach(part -> part.conclude(admitted && !peek && part.fits, now));
        return parts;
    }

    /** One policy's part in a decision. */
    final class Part {
        final List<Line> lines = new ArrayList<>();
        long delayMicros;

        private final Policy policy;
        private final Account account;
        private final long mayWait;
        private final long places;
        private final List<Terms> terms;
        private final List<Tally> tallies = new ArrayList<>();
        private final List<Long> waits = new ArrayList<>();
        private final Map<Terms, Object> receipts = new HashMap<>();

        /** Those of an attempt's latest charge, which is a new one if it has lapsed and been renewed. */
        private final Map<Terms, Object> heldReceipts = new HashMap<>();

        private boolean fits = true;
        private long held;
        private boolean charged;
        private boolean ended;

        Part(Policy policy, Caller caller, long cost, long mayWait, boolean peek, long now) {
            this.policy = policy;
            this.account = new Account(policy, caller.id());
            this.mayWait = mayWait;
            this.held = policy.count() == Count.COST ? cost : 1;
            List<Limit> limits = policy.plans().getOrDefault(caller.plan(), policy.limits());
            this.terms = limits.stream()
                    .filter(limit -> !limit.isConcurrent())
                    .map(this::termsOf)
                    .toList();
            this.places = limits.stream()
                    .filter(Limit::isConcurrent)
                    .mapToLong(Limit::tokens)
                    .sum();
            refundLapsedAttempts(now);
            long pastTheQueue = 0;
            for (Terms each : terms) {
                Tally tally = tally(each, peek, now);
                long wait = held == 0 || neverFits(each) ? 0 : tally.waitFor(each, held, now);
                tallies.add(tally);
                waits.add(wait);
                fits &= !neverFits(each) && wait <= Math.min(mayWait, each.maxWait());
                pastTheQueue = Math.max(
                        pastTheQueue, wait > each.maxWait() && !lacksOnlyAttempts(each, tally, now) ? wait : 0);
            }
            Books books = books();
            boolean mayBan = !policy.ban().isZero() && !peek && policy.mode() == Mode.ENFORCE;
            if (mayBan && pastTheQueue > 0 && now >= books.sparedUntil) {
                books.bannedUntil = now + TimeUnit.MICROSECONDS.convert(policy.ban());
                books.sparedUntil = Math.max(books.bannedUntil, now + pastTheQueue);
            }
            fits &= now >= books.bannedUntil && (places == 0 || placesLeft(now) > 0);
        }

        void settle(long cost, long now) {
            if (policy.count() == Count.COST) {
                hold(cost, now);
            }
        }

        void finish(Ending ending, long now) {
            boolean counts = ending != Ending.REFUNDED
                    && (policy.count() == Count.COST || ending == Ending.FAILURE || ending == Ending.UNKNOWN);
            if (charged && !ended) {
                if (policy.count() == Count.FAILURES) {
                    endAttempt(counts, now);
                } else if (!counts) {
                    hold(0, now);
                }
                if (places > 0) {
                    placesLeft(now);
                    books().places.remove(this);
                }
                charged = counts;
            }
            ended = true;
        }

        void refund(long now) {
            finish(Ending.REFUNDED, now);
            hold(0, now);
            charged = false;
        }

        /** Returns false if the work has ended, so that there is nothing to renew. */
        boolean renew(long now) {
            if (charged && !ended && policy.count() == Count.FAILURES) {
                refundLapsedAttempts(now);
                terms.forEach(each -> tally(each, false, now));
                if (books().attempts.put(this, now + LEASE) == null) {
                    terms.forEach(each ->
                            heldReceipts.put(each, tally(each, false, now).charge(each, 1, now)));
                }
            }
            if (charged && !ended && places > 0) {
                placesLeft(now);
                books().places.put(this, now + LEASE);
            }
            return charged && !ended;
        }

        private void endAttempt(boolean counts, long now) {
            refundLapsedAttempts(now);
            boolean lapsed = books().attempts.remove(this) == null;
            if (!lapsed && !counts) {
                refundAttempt(this, now);
            }
            terms.forEach(each -> tally(each, false, now));
            if (lapsed && counts) {
                terms.forEach(each -> tally(each, false, now).recharge(each, 1, receipts.get(each), now));
            }
        }

        /** Whoever comes next refunds them, on those of its own limits that have the same periods. */
        private void refundLapsedAttempts(long now) {
            for (Part attempt : List.copyOf(books().attempts.keySet())) {
                if (now >= books().attempts.get(attempt)) {
                    books().attempts.remove(attempt);
                    refundAttempt(attempt, now);
                }
            }
        }

        private void refundAttempt(Part attempt, long now) {
            for (int i = 0; i < terms.size(); i++) {
                Terms each = terms.get(i);
                if (tally(each, true, now).untilWhole(each, now) > 0) {
                    tally(each, false, now).refund(each, 1, attempt.heldReceipts.get(attempt.terms.get(i)), now);
                }
            }
        }

        private boolean lacksOnlyAttempts(Terms each, Tally tally, long now) {
            return !books().attempts.isEmpty()
                    && tally.remainingAt(each, now) + books().attempts.size() >= held;
        }

        private long placesLeft(long now) {
            books().places.values().removeIf(lapses -> now >= lapses);
            return Math.max(0, places - books().places.size());
        }

        private void conclude(boolean charge, long now) {
            charged = charge;
            Books books = books();
            long ban = Math.max(0, books.bannedUntil - now);
            for (int i = 0; i < terms.size(); i++) {
                Terms each = terms.get(i);
                Tally tally = tallies.get(i);
                if (charged && held > 0) {
                    receipts.put(each, tally.charge(each, held, now));
                    heldReceipts.put(each, receipts.get(each));
                }
                if (charged && policy.mode() == Mode.ENFORCE) {
                    delayMicros = Math.max(delayMicros, waits.get(i));
                }
                long retry = waits.get(i) - Math.min(mayWait, each.maxWait());
                retry = Math.max(ban, lacksOnlyAttempts(each, tally, now) ? Math.min(retry, SECOND) : retry);
                lines.add(new Line(
                        neverFits(each) ? Refusal.COST_EXCEEDS_LIMIT : retry > 0 ? Refusal.RATE_LIMITED : null,
                        ban > 0 ? 0 : Math.max(0, tally.remainingAt(each, now)),
                        Math.max(ban, tally.untilWhole(each, now)),
                        neverFits(each) ? 0 : retry));
            }
            if (charged && policy.count() == Count.FAILURES) {
                books.attempts.put(this, now + LEASE);
            }
            if (charged && places > 0) {
                books.places.put(this, now + LEASE);
            }
            if (places > 0 && ban > 0) {
                lines.add(new Line(Refusal.RATE_LIMITED, 0, ban, ban));
            } else if (places > 0) {
                boolean full = !charged && placesLeft(now) == 0;
                lines.add(new Line(full ? Refusal.TOO_MANY_CONCURRENT : null, placesLeft(now), 0, full ? SECOND : 0));
            }
        }

        private void hold(long tokens, long now) {
            if (!charged || tokens == held) {
                return;
            }
            for (Terms each : terms) {
                if (tokens > held) {
                    tally(each, false, now).charge(each, tokens - held, now);
                } else {
                    tally(each, false, now).refund(each, held - tokens, receipts.get(each), now);
                }
            }
            held = tokens;
        }

        private Terms termsOf(Limit limit) {
            boolean monthly = limit.equals(Limit.perMonth(limit.tokens()));
            return new Terms(limit, monthly ? 0 : TimeUnit.MICROSECONDS.convert(policy.maxWait()));
        }

        private boolean neverFits(Terms each) {
            return held > each.limit().capacity();
        }

        private Tally tally(Terms each, boolean peek, long now) {
            Duration period = each.limit().period();
            Map<Duration, Tally> kept = books().tallies;
            Tally tally = kept.computeIfAbsent(period, fresh -> Tally.of(policy, each.limit()))
                    .under(each, now);
            if (!peek) {
                kept.put(period, tally);
            }
            return tally;
        }

        private Books books() {
            return accounts.computeIfAbsent(account, fresh -> new Books());
        }
    }
}
