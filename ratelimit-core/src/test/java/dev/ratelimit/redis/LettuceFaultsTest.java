package dev.ratelimit.redis;

import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.ServerFaults;
import io.lettuce.core.RedisURI;

class LettuceFaultsTest extends ServerFaults {
    @Override
    protected ScriptConnector connector(int port, String user, String password) {
        return LettuceConnector.create(RedisURI.Builder.redis(RedisProcess.HOST, port)
                .withAuthentication(user, password)
                .build());
    }
}
