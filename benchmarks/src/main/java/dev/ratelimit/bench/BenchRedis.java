package dev.ratelimit.bench;

import dev.ratelimit.testing.RedisProcess;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;

/** The one Redis that all contenders use, and what it reports about itself. */
final class BenchRedis implements AutoCloseable {
    final RedisProcess process = RedisProcess.start();
    private final RedisClient client = Clients.lettuce(process.uri());
    private final RedisCommands<String, String> commands = client.connect().sync();

    RedisURI uri() {
        return process.uri();
    }

    /** Points a Spring application at it. */
    String property() {
        return "spring.data.redis.url=redis://" + uri().getHost() + ":" + uri().getPort();
    }

    /** A race on an empty Redis. */
    Race race() {
        empty();
        return raceOnWhatIsThere();
    }

    Race raceOnWhatIsThere() {
        return new Race(this::cpuSeconds);
    }

    double cpuSeconds() {
        return cpuSeconds(commands.info("cpu"));
    }

    long keyCount() {
        return commands.dbsize();
    }

    void empty() {
        commands.flushall();
    }

    boolean ping() {
        return commands.ping().equals("PONG");
    }

    /** The bytes that keys take, without the buffers of connections. Redis first gets time to finish rehashing. */
    long dataBytes() throws InterruptedException {
        Thread.sleep(1500);
        String info = commands.info("memory");
        return Long.parseLong(field(info, "used_memory")) - Long.parseLong(field(info, "mem_clients_normal"));
    }

    static double cpuSeconds(String info) {
        return Double.parseDouble(field(info, "used_cpu_sys")) + Double.parseDouble(field(info, "used_cpu_user"));
    }

    private static String field(String info, String name) {
        return info.lines()
                .filter(line -> line.startsWith(name + ":"))
                .findFirst()
                .orElseThrow()
                .substring(name.length() + 1);
    }

    @Override
    public void close() {
        client.shutdown();
        process.close();
    }
}
