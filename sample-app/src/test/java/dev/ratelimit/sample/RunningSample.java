package dev.ratelimit.sample;

import dev.ratelimit.testing.TestClock;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** The sample on a free port, with a clock that stands still until a test moves it. */
final class RunningSample implements AutoCloseable {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    final TestClock clock = new TestClock();
    private final ConfigurableApplicationContext context;

    RunningSample(String... arguments) {
        context = new SpringApplicationBuilder(SampleApplication.class)
                .properties("server.port=0")
                .initializers(starting -> starting.getBeanFactory().registerSingleton("clock", clock))
                .run(arguments);
    }

    String url(String path) {
        return "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path;
    }

    HttpResponse<String> get(String path) {
        return send(to(path));
    }

    HttpResponse<String> get(String path, String apiKey) {
        return send(to(path).header("X-API-Key", apiKey));
    }

    HttpResponse<String> post(String path, String json) {
        return send(to(path).header("Content-Type", "application/json").POST(BodyPublishers.ofString(json)));
    }

    private HttpRequest.Builder to(String path) {
        return HttpRequest.newBuilder(URI.create(url(path)));
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) {
        return HTTP.sendAsync(request.build(), BodyHandlers.ofString()).join();
    }

    @Override
    public void close() {
        context.close();
    }
}
