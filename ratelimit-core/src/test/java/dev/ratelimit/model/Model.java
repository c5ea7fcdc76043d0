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
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** What a limiter must decide, worked out naively. */
final class Model {
    private static final long SECOND = 1_000_000;

    /** What a decision says about one limit. */
    record Line(Refusal refusal, long remaining, long resetMicros, long retryMicros) {}

    private record Account(Policy policy, String caller) {}

    private static final class Books {
        final Map<Duration, Tally> tallies = new HashMap<>();
        long bannedUntil;
        long sparedUntil;
        long attempts;
        long attemptsUntil;

        long attemptsAt(long now) {
            return now < attemptsUntil ? attempts : 0;
        }
    }

    private final Map<Account, Books> accounts = new HashMap<>();

    void reset(Policy policy, Caller caller) {
        accounts.remove(new Account(policy, caller.id()));
    }

    List<Part> decide(List<Policy> policies, Caller caller, long cost, long patience, boolean peek, long now) {
        List<Part> parts = policies.stream()
                .map(policy -> new Part(policy, caller, cost, patience, peek, now))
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
        private final long patience;
        private final List<Terms> terms;
        private final List<Tally> tallies = new ArrayList<>();
        private final List<Long> waits = new ArrayList<>();
        private final Map<Terms, Object> receipts = new HashMap<>();
        private boolean fits = true;
        private long held;
        private boolean charged;
        private boolean ended;

        Part(Policy policy, Caller caller, long cost, long patience, boolean peek, long now) {
            this.policy = policy;
            this.account = new Account(policy, caller.id());
            this.patience = patience;
            this.held = policy.count() == Count.COST ? cost : 1;
            this.terms = policy.plans().getOrDefault(caller.plan(), policy.limits()).stream()
                    .map(this::termsOf)
                    .toList();
            long pastTheQueue = 0;
            for (Terms each : terms) {
                Tally tally = tally(each, peek, now);
                long wait = held == 0 || neverFits(each) ? 0 : tally.waitFor(each, held, now);
                tallies.add(tally);
                waits.add(wait);
                fits &= !neverFits(each) && wait <= Math.min(patience, each.maxWait());
                pastTheQueue = Math.max(pastTheQueue, wait > each.maxWait() ? wait : 0);
            }
            Books books = books();
            boolean mayBan = !policy.ban().isZero() && !peek && policy.mode() == Mode.ENFORCE;
            if (mayBan && pastTheQueue > 0 && now >= books.sparedUntil && books.attemptsAt(now) == 0) {
                books.bannedUntil = now + TimeUnit.MICROSECONDS.convert(policy.ban());
                books.sparedUntil = Math.max(books.bannedUntil, now + pastTheQueue);
                books.attempts = 0;
            }
            fits &= now >= books.bannedUntil;
        }

        void settle(long cost, long now) {
            if (policy.count() == Count.COST) {
                hold(cost, now);
            }
        }

        void finish(Ending ending, long now) {
            if (charged && !ended && policy.count() == Count.FAILURES) {
                hold(ending == Ending.FAILURE || ending == Ending.UNKNOWN ? held : 0, now);
                books().attempts = Math.max(0, books().attemptsAt(now) - 1);
            }
            ended = true;
        }

        void refund(long now) {
            hold(0, now);
            finish(Ending.ERROR, now);
            charged = false;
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
                }
                if (charged && policy.mode() == Mode.ENFORCE) {
                    delayMicros = Math.max(delayMicros, waits.get(i));
                }
                long retry = waits.get(i) - Math.min(patience, each.maxWait());
                retry = Math.max(ban, ban == 0 && books.attemptsAt(now) > 0 ? Math.min(retry, SECOND) : retry);
                lines.add(new Line(
                        neverFits(each) ? Refusal.COST_EXCEEDS_LIMIT : retry > 0 ? Refusal.RATE_LIMITED : null,
                        ban > 0 ? 0 : tally.remainingAt(each, now),
                        Math.max(ban, tally.untilWhole(each, now)),
                        neverFits(each) ? 0 : retry));
            }
            if (charged && policy.count() == Count.FAILURES) {
                books.attempts = books.attemptsAt(now) + 1;
                books.attemptsUntil = now + 60 * SECOND;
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
