package dev.ratelimit.contract;

import dev.ratelimit.Store;
import dev.ratelimit.memory.MemoryStore;
import java.time.Clock;

class MemoryStoreContractTest extends StoreContract {
    @Override
    Store open(Clock clock) {
        return MemoryStore.create(clock);
    }
}
