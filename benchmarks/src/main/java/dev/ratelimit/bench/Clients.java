package dev.ratelimit.bench;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;

/** Lettuce for the peers. */
final class Clients {
    private Clients() {}

    /** Like ours, it is spared the timer that Lettuce by default sets for each command. */
    static RedisClient lettuce(RedisURI redis) {
        RedisClient client = RedisClient.create(redis);
        client.setOptions(
                ClientOptions.builder().timeoutOptions(TimeoutOptions.create()).build());
        return client;
    }
}
