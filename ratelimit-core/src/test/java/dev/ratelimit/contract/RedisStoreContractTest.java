package dev.ratelimit.contract;

import dev.ratelimit.Store;
import dev.ratelimit.testing.RedisRig;
import java.time.Clock;

class RedisStoreContractTest extends StoreContract {
    @Override
    Store open(Clock clock) {
        return new RedisRig().store(clock);
    }
}
