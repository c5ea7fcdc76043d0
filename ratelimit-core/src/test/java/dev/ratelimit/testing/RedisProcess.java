package dev.ratelimit.testing;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A Redis server on a loopback port. The system property {@code redis.server} names another executable. */
public final class RedisProcess implements AutoCloseable {
    public static final String HOST = "127.0.0.1";

    /** Below the ports that the system hands out, so that nothing else takes one while its server is down. */
    private static final int FIRST_PORT = 10_000;

    private static final int CLUSTER_BUS_OFFSET = 10_000;
    private static final Set<Integer> PORTS_GIVEN = ConcurrentHashMap.newKeySet();

    private final int port;
    private final Process process;
    private StatefulRedisConnection<String, String> control;

    /** Made on first use. */
    private static final class Client {
        static final RedisClient SHARED = RedisClient.create();

        static {
            SHARED.setOptions(ClientOptions.builder().autoReconnect(false).build());
        }

        private Client() {}
    }

    private RedisProcess(int port, String configuration, String... options) throws IOException {
        this.port = port;
        Path directory = Files.createTempDirectory(Files.createDirectories(Path.of("target")), "redis");
        Path log = directory.resolve("redis.log");
        List<String> command = new ArrayList<>(List.of(System.getProperty("redis.server", "redis-server")));
        Path file = Files.writeString(
                directory.resolve("redis.conf"), "bind " + HOST + "\nport " + port + "\n" + configuration);
        command.add(file.toAbsolutePath().toString());
        command.addAll(List.of(options));
        process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (!answers()) {
            if (!process.isAlive() || System.nanoTime() > deadline) {
                process.destroyForcibly();
                throw new IOException("Redis did not start:\n" + Files.readString(log));
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
    }

    public static RedisProcess start(String... options) {
        return start(freePort(), options);
    }

    public static RedisProcess start(int port, String... options) {
        return launch(port, "save \"\"\nrepl-diskless-sync-delay 0\n", options);
    }

    /** A sentinel, with these lines in its configuration file. */
    public static RedisProcess sentinel(String... lines) {
        return launch(freePort(), String.join("\n", lines) + "\n", "--sentinel");
    }

    private static RedisProcess launch(int port, String configuration, String... options) {
        try {
            return new RedisProcess(port, configuration, options);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static int freePort() {
        return ThreadLocalRandom.current()
                .ints(1000, FIRST_PORT, FIRST_PORT + CLUSTER_BUS_OFFSET)
                .filter(port -> PORTS_GIVEN.add(port) && isFree(port) && isFree(port + CLUSTER_BUS_OFFSET))
                .findFirst()
                .orElseThrow();
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 0, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException e) {
            return false;
        }
    }

    public int port() {
        return port;
    }

    public RedisURI uri() {
        return RedisURI.create(HOST, port);
    }

    /** A connection of the test's own. Once made, it stays logged in when a password is set. */
    public synchronized RedisCommands<String, String> commands() {
        if (control == null || !control.isOpen()) {
            control = Client.SHARED.connect(uri());
        }
        return control.sync();
    }

    /** Runs a command as it would be typed, and returns the parts of its reply. */
    public List<Object> run(String command) {
        String[] words = command.split(" ");
        CommandArgs<String, String> arguments = new CommandArgs<>(StringCodec.UTF8);
        Arrays.stream(words).skip(1).forEach(arguments::add);
        return commands().dispatch(CommandType.valueOf(words[0]), new ArrayOutput<>(StringCodec.UTF8), arguments);
    }

    /** Suspends the process. The system still accepts connections for it, and keeps what they send. */
    public void freeze() {
        signal("STOP");
    }

    public void thaw() {
        signal("CONT");
    }

    private void signal(String name) {
        try {
            Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start();
            if (kill.onExit().join().exitValue() != 0) {
                throw new IOException("Could not send " + name + " to Redis");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Kills it. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private boolean answers() {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.getOutputStream().write("PING\r\n".getBytes(US_ASCII));
            return socket.getInputStream().read() >= 0;
        } catch (IOException e) {
            return false;
        }
    }
}
