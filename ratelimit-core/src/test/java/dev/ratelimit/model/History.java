package dev.ratelimit.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Budget;
import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Refusal;
import dev.ratelimit.Store;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.model.Model.Line;
import dev.ratelimit.model.Model.Part;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.Hold;
import dev.ratelimit.testing.TestClock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Random events, each given to the model, to the memory store and to Redis, which must all agree. */
final class History {
    /** Two steps back of this size stay within the 10 s for which the memory store keeps what is idle. */
    private static final long FURTHEST_BACK = 5_000_000;

    /** Debts take years to pay off, and microseconds are exact in Lua until 2255. */
    private static final long LAST_MOMENT = TimeUnit.DAYS.toMicros(200 * 365);

    private record Request(List<Policy> policies, Caller caller, long cost, long mayWait) {}

    private record Taken(Request request, Decision decision, List<Part> parts, List<ChargeResult> results) {}

    private final Dice dice;
    private final TestClock clock;
    private final List<Policy> policies;
    private final TwinStore stores;
    private final RateLimiter limiter;
    private final Model model = new Model();
    private final List<Taken> taken = new ArrayList<>();
    private final List<String> events = new ArrayList<>();
    private final Map<String, Integer> seen;
    private String plan = "silver";
    private long now;
    private long latest;

    History(Dice dice, TestClock clock, Store redis, List<Policy> policies, Map<String, Integer> seen) {
        this.dice = dice;
        this.clock = clock;
        this.policies = policies;
        this.seen = seen;
        stores = new TwinStore(MemoryStore.create(clock), redis);
        RateLimiter.Builder builder = RateLimiter.builder(stores);
        policies.forEach(builder::policy);
        limiter = builder.build();
        moveTo(TimeUnit.DAYS.toMicros(60 * 365) + dice.evenly(0, TimeUnit.DAYS.toMicros(4 * 365)));
    }

    /** Runs the steps, and adds the last events to any failure. */
    void play(int steps, Consumer<History> step) {
        try {
            for (int i = 0; i < steps && now < LAST_MOMENT; i++) {
                step.accept(this);
            }
            stores.checkAnswers();
        } catch (AssertionError e) {
            List<String> setting = policies.stream()
                    .map(policy -> List.of(policy, policy.plans(), policy.maxWait(), policy.ban(), policy.count()) + "")
                    .toList();
            List<String> last = events.subList(Math.max(0, events.size() - 40), events.size());
            throw new AssertionError(setting + "\n" + String.join("\n", last) + "\n" + e.getMessage(), e);
        }
    }

    /** A request, a peek, a correction or a change of plan, all without moving the clock. */
    void act() {
        if (dice.oneIn(12)) {
            plan = dice.oneOf(List.of("silver", "gold", Caller.ANONYMOUS));
        }
        if (!taken.isEmpty() && dice.oneIn(3)) {
            correct(anyTaken());
        } else {
            decide(anyRequest(), dice.oneIn(8));
        }
    }

    /** Requests and corrections of a few tokens, which make a sliding log long, and peeks that search all of it. */
    void nibble() {
        decide(new Request(policies, Caller.of("alice", plan), dice.evenly(1, 3), 0), false);
        if (dice.oneIn(6)) {
            settle(anyTaken(), dice.evenly(0, 4));
        }
        if (dice.oneIn(10)) {
            decide(anyRequest(), true);
        }
    }

    /** Refunds one of the earlier requests in full. */
    void handBack() {
        settle(anyTaken(), 0);
    }

    /** A request that will not wait, with nothing else beside it. */
    void ask(long cost) {
        decide(new Request(policies, Caller.of(dice.oneIn(4) ? "bob" : "alice"), cost, 0), false);
    }

    /** Moves on by up to so many of the first limit's periods, or a little back. */
    void tick(double periods) {
        long period = micros(policies.get(0).limits().get(0).period());
        long step = dice.between(0, (long) (period * periods));
        if (dice.oneIn(6)) {
            count("step back");
            moveTo(Math.max(latest - FURTHEST_BACK, now - step));
        } else {
            moveTo(now + step);
        }
    }

    void reset() {
        stores.checkAnswers();
        Policy policy = dice.oneOf(policies);
        events.add("reset " + policy.name());
        limiter.reset(policy.name(), "alice");
        model.reset(policy, Caller.of("alice"));
        // A refund cannot tell a bucket that was reset from one that was filled at the same microsecond.
        moveTo(latest + 1);
    }

    /**
     * Refused a microsecond before the retry time, and admitted at it. Bans, attempts and places have rules of their
     * own.
     */
    void retry() {
        Request request = anyRequest();
        Decision decision = decide(request, false);
        if (decision.refusal() == Refusal.RATE_LIMITED
                && decision.budgets().stream()
                        .noneMatch(budget -> budget.limit().isConcurrent())
                && request.policies.stream()
                        .allMatch(policy -> policy.ban().isZero() && policy.count() == Count.COST)) {
            count("retry");
            moveTo(now + micros(decision.retryAfter()) - 1);
            assertThat(decide(request, false).retryAfter()).isEqualTo(Duration.ofNanos(1000));
            moveTo(now + 1);
            assertThat(decide(request, false).allowed()).isTrue();
        }
    }

    private Request anyRequest() {
        List<Policy> some = dice.oneIn(3) ? policies : List.of(policies.get(0));
        long maxWait = micros(policies.get(0).maxWait());
        Caller caller = Caller.of(dice.oneIn(8) ? "bob" : "alice", plan);
        return new Request(some, caller, anyCost(1), dice.oneIn(2) ? maxWait : dice.between(0, maxWait));
    }

    private long anyCost(long capacities) {
        Policy policy = policies.get(0);
        long capacity =
                policy.plans().getOrDefault(plan, policy.limits()).get(0).capacity();
        if (dice.oneIn(16)) {
            return dice.oneOf(List.of(0L, capacity + 1, dice.between(0, Limit.MAX_TOKENS)));
        }
        return Math.min(dice.between(1, capacity * capacities), Limit.MAX_TOKENS);
    }

    private Decision decide(Request request, boolean peek) {
        List<Charge> charges = request.policies.stream()
                .map(policy -> Charge.of(policy.name(), request.caller, request.cost))
                .toList();
        long mayWait = peek ? 0 : request.mayWait;
        Decision decision = peek
                ? limiter.peek(charges)
                : limiter.reserve(Decision.unlimited(), charges, Duration.of(mayWait, ChronoUnit.MICROS));
        events.add("#" + taken.size() + (peek ? " peek " : " ask ") + request.cost + " of " + charges.size() + " by "
                + request.caller.id() + " on " + plan + " waiting " + mayWait + ": " + decision);
        count(
                decision.refusal() == null
                        ? decision.outcome().name()
                        : decision.refusal().name());

        List<Part> parts = model.decide(request.policies, request.caller, request.cost, mayWait, peek, now);
        assertThat(decision.budgets().stream().map(History::line).toList())
                .as("Java's budgets against the model's")
                .isEqualTo(parts.stream().flatMap(part -> part.lines.stream()).toList());
        assertThat(micros(decision.delay()))
                .isEqualTo(
                        parts.stream().mapToLong(part -> part.delayMicros).max().orElseThrow());
        if (decision.allowed() && !peek) {
            taken.add(new Taken(request, decision, parts, stores.lastResults()));
        }
        return decision;
    }

    private void correct(Taken one) {
        String name = "#" + taken.indexOf(one);
        if (dice.oneIn(4)) {
            events.add("refund " + name);
            limiter.refund(one.decision);
            one.parts.forEach(part -> part.refund(now));
        } else if (dice.oneIn(4)) {
            events.add("renew " + name);
            IntStream.range(0, one.parts.size())
                    .filter(i -> one.parts.get(i).renew(now))
                    .forEach(i -> renew(one.results.get(i)));
        } else if (dice.oneIn(3)) {
            Ending ending = dice.oneOf(List.of(Ending.values()));
            events.add("finish " + name + " with " + ending);
            limiter.finish(one.decision, ending);
            one.parts.forEach(part -> part.finish(ending, now));
        } else {
            settle(one, dice.oneIn(3) ? anyCost(3) : dice.between(0, one.request.cost + 1));
        }
    }

    private void renew(ChargeResult receipt) {
        Hold hold = receipt.charge().hold();
        if (hold.exists()) {
            count("renewal");
            Adjustment.Change renew = Adjustment.Change.RENEW;
            stores.adjust(List.of(
                    new Adjustment(receipt, 0, renew.onlyIf(hold.holdsTokens()), renew.onlyIf(hold.takesPlace()))));
        }
    }

    private void settle(Taken one, long cost) {
        events.add("settle #" + taken.indexOf(one) + " at " + cost);
        count(cost > one.request.cost ? "debt" : "refund");
        limiter.settle(one.decision, cost);
        one.parts.forEach(part -> part.settle(Math.min(cost, Limit.MAX_TOKENS + 1), now));
    }

    private Taken anyTaken() {
        return taken.get(taken.size() - (int) dice.between(1, taken.size()));
    }

    private void moveTo(long moment) {
        stores.checkAnswers();
        events.add("at " + moment);
        now = moment;
        latest = Math.max(latest, moment);
        clock.set(Instant.EPOCH.plus(moment, ChronoUnit.MICROS));
    }

    private void count(String event) {
        seen.merge(event, 1, Integer::sum);
    }

    private static Line line(Budget budget) {
        return new Line(budget.refusal(), budget.remaining(), micros(budget.resetAfter()), micros(budget.retryAfter()));
    }

    private static long micros(Duration duration) {
        return TimeUnit.MICROSECONDS.convert(duration);
    }
}
