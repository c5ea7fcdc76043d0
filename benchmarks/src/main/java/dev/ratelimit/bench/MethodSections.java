package dev.ratelimit.bench;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.OutboundLimitException;
import dev.ratelimit.testing.RedisProcess;
import io.github.resilience4j.ratelimiter.RateLimiterRegistry;
import io.github.resilience4j.ratelimiter.RequestNotPermitted;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpStatus;
import org.springframework.mock.http.client.MockClientHttpRequest;
import org.springframework.mock.http.client.MockClientHttpResponse;
import org.springframework.web.client.RestClient;

/** The limits that are not on incoming requests: on a bean's methods, and on outgoing calls. */
final class MethodSections {
    /** No call is sent to it: the clients' requests answer themselves. */
    private static final String PARTNER = "http://" + RedisProcess.HOST;

    private static final List<String> ONE_ITEM = List.of("item");

    private final BenchRedis redis;
    private final Traffic traffic = new Traffic(List.of(new Tier("per-key", MethodApplication.AMPLE, 1000)));

    MethodSections(BenchRedis redis) {
        this.redis = redis;
    }

    String annotations() {
        try (Race race = redis.race()) {
            ConfigurableApplicationContext context = race.closing(start(List.of("ratelimit.store=memory")));
            MethodApplication.Annotated ours = context.getBean(MethodApplication.Annotated.class);
            MethodApplication.Resilient theirs = context.getBean(MethodApplication.Resilient.class);
            requireScarce(() -> ours.scarce("caller", ONE_ITEM), RateLimitExceededException.class);
            requireScarce(() -> theirs.byKey(MethodApplication.SCARCE), RequestNotPermitted.class);
            enter(race, "ratelimit", 1, caller -> ours.shared());
            enter(race, "Resilience4j", 1, caller -> theirs.shared());
            enter(race, "ratelimit, 8 threads", 8, caller -> ours.shared());
            enter(race, "Resilience4j, 8 threads", 8, caller -> theirs.shared());
            enter(race, "ratelimit, key expression", 1, ours::byKey);
            enter(race, "Resilience4j, name expression", 1, theirs::byKey);
            enter(race, "ratelimit, key and cost expressions", 1, caller -> ours.byKeyAndCost(caller, ONE_ITEM));
            enter(race, "The proxy alone", 1, caller -> ours.unlimited());
            return Table.relativeToFirst("An annotated method, in memory", race.run(Pace.BRIEF));
        }
    }

    String outgoing() {
        try (Race race = redis.race()) {
            ConfigurableApplicationContext inMemory = race.closing(startWithUrls("ratelimit.store=memory"));
            ConfigurableApplicationContext onRedis = race.closing(startWithUrls(redis.property()));
            var peer = inMemory.getBean(RateLimiterRegistry.class).rateLimiter("partner");
            RestClient resilient = client(RestClient.builder().requestInterceptor((request, body, next) -> {
                io.github.resilience4j.ratelimiter.RateLimiter.waitForPermission(peer);
                return next.execute(request, body);
            }));
            enter(race, "No limiter", 1, calling(client(RestClient.builder()), "/ample/1"));
            enter(race, "ratelimit, a URL with no policy", 1, calling(limitedClient(inMemory), "/other/1"));
            enter(race, "ratelimit, in memory", 1, calling(limitedClient(inMemory), "/ample/1"));
            enter(race, "Resilience4j in an interceptor", 1, calling(resilient, "/ample/1"));
            enter(race, "ratelimit, on Redis", 1, calling(limitedClient(onRedis), "/ample/1"));
            enter(race, "ratelimit, on Redis, 64 threads", 64, calling(limitedClient(onRedis), "/ample/1"));
            for (ConfigurableApplicationContext context : List.of(inMemory, onRedis)) {
                Consumer<String> call = calling(limitedClient(context), "/scarce/1");
                requireScarce(() -> call.accept(""), OutboundLimitException.class);
            }
            List<Result> results = race.run(Pace.BRIEF);
            Ours.requireNoFallback(onRedis.getBean(RateLimiter.class).storeStatus());
            return Table.relativeToFirst("RestClient, without the network", results);
        }
    }

    /** A refusal is thrown, and so fails the contender. */
    private void enter(Race race, String name, int threads, Consumer<String> call) {
        race.enter(
                name,
                traffic.blocking(
                        request -> {
                            call.accept(request[0]);
                            return true;
                        },
                        threads));
    }

    private static void requireScarce(Runnable call, Class<? extends RuntimeException> refusal) {
        for (int i = 0; i < MethodApplication.SCARCE_CALLS; i++) {
            call.run();
        }
        try {
            call.run();
        } catch (RuntimeException e) {
            if (refusal.isInstance(e)) {
                return;
            }
            throw e;
        }
        throw new IllegalStateException("A call past the limit did not throw " + refusal.getSimpleName());
    }

    private static Consumer<String> calling(RestClient client, String path) {
        URI uri = URI.create(PARTNER + path);
        return caller -> client.get().uri(uri).retrieve().toBodilessEntity();
    }

    private static RestClient limitedClient(ConfigurableApplicationContext context) {
        return client(context.getBean(RestClient.Builder.class));
    }

    private static RestClient client(RestClient.Builder builder) {
        return builder.requestFactory((uri, method) -> {
                    MockClientHttpRequest request = new MockClientHttpRequest(method, uri);
                    request.setResponse(new MockClientHttpResponse(new byte[0], HttpStatus.OK));
                    return request;
                })
                .build();
    }

    private static ConfigurableApplicationContext startWithUrls(String store) {
        return start(List.of(
                store,
                "ratelimit.policies.ample.limit=" + MethodApplication.AMPLE,
                "ratelimit.policies.ample.urls=" + PARTNER + "/ample/**",
                "ratelimit.policies.scarce.limit=" + MethodApplication.SCARCE,
                "ratelimit.policies.scarce.urls=" + PARTNER + "/scarce/**"));
    }

    private static ConfigurableApplicationContext start(List<String> properties) {
        List<String> all = new ArrayList<>(properties);
        all.addAll(List.of(
                "spring.main.banner-mode=off",
                "spring.data.redis.client-type=lettuce",
                "ratelimit.namespace=" + Ours.newNamespace(),
                Part.WITHOUT_METERS));
        return new SpringApplicationBuilder(MethodApplication.class)
                .web(WebApplicationType.NONE)
                .registerShutdownHook(false)
                .properties(all.toArray(String[]::new))
                .run();
    }
}
