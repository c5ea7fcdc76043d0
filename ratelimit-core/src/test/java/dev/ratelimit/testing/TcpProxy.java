package dev.ratelimit.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** Stands between clients and a loopback port, and loses bytes on demand. A connection that lost any stays dead. */
public final class TcpProxy implements AutoCloseable {
    private final ServerSocket listener;
    private final int target;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Pipe> pipes = ConcurrentHashMap.newKeySet();
    private final AtomicReference<Trap> trap = new AtomicReference<>();
    private final ScheduledExecutorService delayer = Executors.newSingleThreadScheduledExecutor();
    private volatile boolean silent;
    private volatile Duration delay = Duration.ZERO;

    private record Trap(String marker, boolean hangsUp) {}

    public TcpProxy(int target) {
        this.target = target;
        try {
            listener = new ServerSocket(RedisProcess.freePort(), 0, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.execute(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** While silent, it accepts connections and passes nothing on. */
    public void silent(boolean silent) {
        this.silent = silent;
    }

    /** Delivers the next request that holds the marker, but not its reply; then hangs up or stays silent. */
    public void loseReplyTo(String marker, boolean hangsUp) {
        trap.set(new Trap(marker, hangsUp));
    }

    /** From now on each reply arrives this long after Redis has sent it. */
    public void delayReplies(Duration by) {
        delay = by;
    }

    public int connections() {
        return pipes.size();
    }

    public void hangUp() {
        pipes.forEach(Pipe::close);
    }

    @Override
    public void close() {
        closeQuietly(listener);
        hangUp();
        threads.shutdownNow();
        delayer.shutdownNow();
    }

    private void accept() {
        while (!listener.isClosed()) {
            Socket client = null;
            try {
                client = listener.accept();
                Pipe pipe = new Pipe(client, new Socket(InetAddress.getLoopbackAddress(), target));
                pipes.add(pipe);
                threads.execute(() -> pipe.pump(pipe.client, pipe.server));
                threads.execute(() -> pipe.pump(pipe.server, pipe.client));
            } catch (IOException e) {
                closeQuietly(client);
            }
        }
    }

    private static void closeQuietly(AutoCloseable socket) {
        try {
            if (socket != null) {
                socket.close();
            }
        } catch (Exception e) {
            // It is of no more use either way.
        }
    }

    private final class Pipe {
        final Socket client;
        final Socket server;
        volatile boolean dead;

        Pipe(Socket client, Socket server) throws IOException {
            this.client = client;
            this.server = server;
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
        }

        void pump(Socket from, Socket to) {
            byte[] buffer = new byte[65_536];
            try {
                for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
                    if (silent) {
                        dead = true;
                    } else if (!dead && to == client && !delay.isZero()) {
                        passLate(Arrays.copyOf(buffer, count));
                    } else if (!dead) {
                        pass(buffer, count, to);
                    }
                }
            } catch (IOException e) {
                // One side has hung up, and so will the other.
            } finally {
                close();
            }
        }

        @SuppressWarnings("FutureReturnValueIgnored") // It fails only if the client has hung up.
        private void passLate(byte[] reply) {
            delayer.schedule(
                    () -> {
                        client.getOutputStream().write(reply);
                        return null;
                    },
                    delay.toNanos(),
                    TimeUnit.NANOSECONDS);
        }

        private void pass(byte[] bytes, int count, Socket to) throws IOException {
            Trap set = trap.get();
            boolean caught = set != null
                    && to == server
                    && new String(bytes, 0, count, ISO_8859_1).contains(set.marker)
                    && trap.compareAndSet(set, null);
            if (caught) {
                dead = true;
            }
            to.getOutputStream().write(bytes, 0, count);
            if (caught && set.hangsUp) {
                Waits.pause(Duration.ofMillis(50));
                close();
            }
        }

        void close() {
            pipes.remove(this);
            closeQuietly(client);
            closeQuietly(server);
        }
    }
}
