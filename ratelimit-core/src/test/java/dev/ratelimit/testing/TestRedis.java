package dev.ratelimit.testing;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;

/** The real Redis that a JVM's tests share: a container where a Docker engine answers, and else a process. */
public final class TestRedis {
    private static final int REDIS_PORT = 6379;
    private static TestRedis shared;

    private final String host;
    private final int port;
    private final RedisCommands<String, String> commands;

    private TestRedis(String host, int port) {
        this.host = host;
        this.port = port;
        this.commands = RedisClient.create(uri()).connect().sync();
    }

    public static synchronized TestRedis shared() {
        if (shared == null) {
            shared = System.getProperty("redis.server") == null
                            && DockerClientFactory.instance().isDockerAvailable()
                    ? inContainer()
                    : new TestRedis(RedisProcess.HOST, RedisProcess.start().port());
        }
        return shared;
    }

    private static TestRedis inContainer() {
        GenericContainer<?> container = new GenericContainer<>("redis:7-alpine").withExposedPorts(REDIS_PORT);
        container.start();
        return new TestRedis(container.getHost(), container.getMappedPort(REDIS_PORT));
    }

    public String host() {
        return host;
    }

    public int port() {
        return port;
    }

    public RedisURI uri() {
        return RedisURI.create(host, port);
    }

    public RedisCommands<String, String> commands() {
        return commands;
    }
}
