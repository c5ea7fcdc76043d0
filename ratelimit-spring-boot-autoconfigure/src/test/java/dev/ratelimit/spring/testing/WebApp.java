package dev.ratelimit.spring.testing;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.TestClock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.util.StringUtils;

/** An application on a real server, with the memory store and a clock that stands still, and a client for it. */
public final class WebApp implements AutoCloseable {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static final List<String> SECURITY = List.of(".security.");
    private static final List<String> HTTP_CLIENTS = List.of(".restclient.", ".webclient.", ".http.client.");
    private static final List<String> ACTUATOR = List.of(".actuate.", ".health.", ".micrometer.");

    private final ConfigurableApplicationContext context;

    /** Null in an application without that bean. */
    private final RequestEnds ends;

    private WebApp(ConfigurableApplicationContext context) {
        this.context = context;
        this.ends = context.getBeanProvider(RequestEnds.class).getIfAvailable();
    }

    /** Takes {@code application.yml}'s text, and controllers or configuration classes. */
    public static Builder with(String yaml, Class<?>... beans) {
        return new Builder(yaml, beans);
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public ConfigurableApplicationContext context() {
        return context;
    }

    public RateLimiter limiter() {
        return bean(RateLimiter.class);
    }

    public TestClock clock() {
        return bean(TestClock.class);
    }

    public int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    public String url(String path) {
        return "http://127.0.0.1:" + port() + path;
    }

    /** Headers are given as names and values in turn. */
    public Reply get(String path, String... headers) {
        return send("GET", path, "", headers);
    }

    public Reply form(String path, String body, String... headers) {
        String[] type = {"Content-Type", "application/x-www-form-urlencoded"};
        return send("POST", path, body, StringUtils.concatenateStringArrays(type, headers));
    }

    public Reply send(String method, String path, String body, String... headers) {
        return sendAsync(method, path, body, headers).join();
    }

    public CompletableFuture<Reply> sendAsync(String method, String path, String body, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url(path)))
                .timeout(Duration.ofSeconds(60))
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        if (headers.length > 0) {
            request.headers(headers);
        }
        String id = UUID.randomUUID().toString();
        if (ends != null) {
            request.header(RequestEnds.HEADER, id);
        }
        CompletableFuture<Reply> reply = CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(Reply::new);
        return ends == null ? reply : reply.thenCompose(answer -> ends.endOf(id).thenApply(ended -> answer));
    }

    /** The statuses of so many GETs in a row. */
    public List<Integer> statuses(int times, String path, String... headers) {
        return IntStream.range(0, times)
                .mapToObj(i -> get(path, headers).status())
                .toList();
    }

    public static String basic(String user, String password) {
        return "Basic " + HttpHeaders.encodeBasicAuth(user, password, StandardCharsets.UTF_8);
    }

    @Override
    public void close() {
        context.close();
    }

    public record Reply(HttpResponse<String> response) {
        public int status() {
            return response.statusCode();
        }

        public String body() {
            return response.body();
        }

        /** All lines of a header, joined, or null if there is none. */
        public String header(String name) {
            List<String> lines = response.headers().allValues(name);
            return lines.isEmpty() ? null : String.join(", ", lines);
        }

        /** The standard headers as "limit remaining reset". */
        public String standing() {
            return header("RateLimit-Limit") + " " + remaining() + " " + header("RateLimit-Reset");
        }

        public String remaining() {
            return header("RateLimit-Remaining");
        }
    }

    public static final class Builder {
        private final String yaml;
        private final List<Class<?>> beans = new ArrayList<>();
        private final List<String> leftOut =
                new ArrayList<>(List.of(".data.redis.", "springdoc", ".cloud.", ".graphql."));
        private boolean realTime;
        private String[] arguments = {};
        private WebApplicationType type = WebApplicationType.SERVLET;

        private Builder(String yaml, Class<?>[] beans) {
            this.yaml = yaml;
            this.beans.addAll(List.of(beans));
            leftOut.addAll(SECURITY);
            leftOut.addAll(HTTP_CLIENTS);
            leftOut.addAll(ACTUATOR);
        }

        public Builder beans(Class<?>... more) {
            beans.addAll(List.of(more));
            return this;
        }

        public Builder security() {
            leftOut.removeAll(SECURITY);
            return this;
        }

        public Builder actuator() {
            leftOut.removeAll(ACTUATOR);
            return this;
        }

        public Builder redis() {
            leftOut.remove(".data.redis.");
            return this;
        }

        public Builder openApi() {
            leftOut.remove("springdoc");
            return this;
        }

        public Builder httpClients() {
            leftOut.removeAll(HTTP_CLIENTS);
            return actuator();
        }

        public Builder graphQl() {
            leftOut.remove(".graphql.");
            return this;
        }

        public Builder cloud() {
            leftOut.remove(".cloud.");
            return this;
        }

        /** WebFlux on Reactor Netty, in place of Spring MVC on Tomcat. */
        public Builder reactive() {
            type = WebApplicationType.REACTIVE;
            leftOut.add(".tomcat.");
            beans.add(OwnEventLoops.class);
            return this;
        }

        public Builder arguments(String... given) {
            arguments = given;
            return this;
        }

        public Builder realTime() {
            realTime = true;
            return this;
        }

        public WebApp start() {
            List<String> excluded = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                    .filter(name -> leftOut.stream().anyMatch(name::contains))
                    .toList();
            SpringApplicationBuilder application = new SpringApplicationBuilder(AutoConfigured.class)
                    .sources(beans.toArray(Class<?>[]::new))
                    .web(type)
                    .bannerMode(Banner.Mode.OFF)
                    .registerShutdownHook(false)
                    .environment(environment(yaml))
                    .properties(
                            "server.address=127.0.0.1",
                            "server.port=0",
                            "ratelimit.store=memory",
                            "spring.autoconfigure.exclude=" + String.join(",", excluded));
            if (!realTime) {
                application.sources(TestClock.class);
            }
            return new WebApp(application.run(arguments));
        }
    }

    /** An environment in which the text is the application's YAML file. */
    public static ConfigurableEnvironment environment(String yaml) {
        ConfigurableEnvironment environment = new StandardEnvironment();
        try {
            new YamlPropertySourceLoader()
                    .load("application.yml", new ByteArrayResource(yaml.getBytes(StandardCharsets.UTF_8)))
                    .forEach(environment.getPropertySources()::addLast);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return environment;
    }

    /** By default all servers in a JVM share their event loops, and the first to stop ends them. */
    static class OwnEventLoops {
        @Bean
        ReactorResourceFactory reactorResourceFactory() {
            ReactorResourceFactory resources = new ReactorResourceFactory();
            resources.setUseGlobalResources(false);
            resources.setShutdownQuietPeriod(Duration.ZERO);
            return resources;
        }
    }

    @EnableAutoConfiguration
    static class AutoConfigured {}
}
