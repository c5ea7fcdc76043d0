package dev.ratelimit.contract;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Store;
import dev.ratelimit.testing.TestClock;
import java.time.Clock;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** What every store must do, seen through {@link RateLimiter}. Each test gets an empty store. */
abstract class StoreContract
        implements BucketContract,
                WindowContract,
                CalendarContract,
                CostContract,
                SeveralLimitsContract,
                ChangedLimitContract,
                SettleContract,
                AttemptContract,
                StageContract,
                ConcurrencyContract,
                BanContract,
                ShadowContract,
                OverrideContract,
                OperationsContract {
    private final TestClock clock = new TestClock();
    private Store store;

    abstract Store open(Clock clock);

    @BeforeEach
    void openStore() {
        store = open(clock);
    }

    @AfterEach
    void closeStore() {
        store.close();
    }

    @Override
    public Store store() {
        return store;
    }

    @Override
    public RateLimiter.Builder limiter() {
        return RateLimiter.builder(store).clock(clock);
    }

    @Override
    public Timeline timeline(RateLimiter.Builder limiter, Policy.Builder... builders) {
        List<Policy> policies =
                Arrays.stream(builders).map(Policy.Builder::build).toList();
        policies.forEach(limiter::policy);
        return new Timeline(
                limiter.build(), clock, policies.stream().map(Policy::name).toList(), Caller.of("alice"));
    }
}
