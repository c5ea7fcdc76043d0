package dev.ratelimit.spring.redis;

import dev.ratelimit.redis.ScriptConnector;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.ServerFaults;
import org.junit.jupiter.api.Tag;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

@Tag("slow")
class JedisFaultsTest extends ServerFaults {
    @Override
    protected ScriptConnector connector(int port, String user, String password) {
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(RedisProcess.HOST, port);
        server.setUsername(user);
        server.setPassword(password);
        return Factories.connector(
                fleet,
                new JedisConnectionFactory(
                        server, JedisClientConfiguration.builder().usePooling().build()));
    }
}
