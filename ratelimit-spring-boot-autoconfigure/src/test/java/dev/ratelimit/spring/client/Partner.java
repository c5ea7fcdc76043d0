package dev.ratelimit.spring.client;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;

/** Someone else's API, which notes when each call arrives. */
final class Partner implements AutoCloseable {
    record Arrival(String path, long millis, int status, boolean chunked) {}

    private record Answer(int status, List<String> headers) {}

    final List<Arrival> arrivals = new CopyOnWriteArrayList<>();
    private final Queue<Answer> answers = new ConcurrentLinkedQueue<>();
    private final HttpServer server;

    Partner() {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 100);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.createContext("/", exchange -> {
            Answer answer = Objects.requireNonNullElse(answers.poll(), new Answer(200, List.of()));
            exchange.getRequestBody().readAllBytes();
            arrivals.add(new Arrival(
                    exchange.getRequestURI().getPath(),
                    System.nanoTime() / 1_000_000,
                    answer.status,
                    exchange.getRequestHeaders().containsKey("Transfer-Encoding")));
            for (int i = 0; i < answer.headers.size(); i += 2) {
                exchange.getResponseHeaders().set(answer.headers.get(i), answer.headers.get(i + 1));
            }
            exchange.sendResponseHeaders(answer.status, 2);
            exchange.getResponseBody().write("ok".getBytes(StandardCharsets.UTF_8));
            exchange.close();
        });
        server.start();
    }

    String url(String path) {
        return "http://127.0.0.1:" + server.getAddress().getPort() + path;
    }

    /** Headers are given as names and values in turn. */
    void answerNext(int status, String... headers) {
        answers.add(new Answer(status, List.of(headers)));
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
