package dev.ratelimit.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.TestRedis;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Runs a recipe's files on the shared Redis. */
final class Recipes {
    static final Path FILES = Path.of("src/test/resources/recipes");

    /** Has Redis's scripts follow the test's clock. */
    static final String TEST_CLOCK = "ratelimit.redis.clock: client";

    private Recipes() {}

    /** The recipe's YAML, after what a deployment would add to it. The timeout allows for a busy machine. */
    static WebApp.Builder application(String recipe, String deployment, Class<?>... beans) {
        TestRedis redis = TestRedis.shared();
        String yaml =
                """
                spring.application.name: recipe-%s
                spring.data.redis: { host: "%s", port: %d }
                ratelimit.store: redis
                ratelimit.redis.timeout: 10s
                %s
                ---
                %s""".formatted(recipe, redis.host(), redis.port(), deployment, read(FILES.resolve(recipe + ".yml")));
        return WebApp.with(yaml, beans).redis();
    }

    static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static <T> T json(Reply reply, String path, Class<T> type) {
        return JsonPath.parse(reply.body()).read(path, type);
    }

    /** Sends so many requests in turn, and counts those admitted. The others must be refused with 429. */
    static int admitted(int requests, IntFunction<Reply> send) {
        List<Integer> statuses =
                IntStream.range(0, requests).mapToObj(send).map(Reply::status).toList();
        assertThat(statuses).isSubsetOf(200, 429);
        return Collections.frequency(statuses, 200);
    }

    /** The header by which a load balancer names the client. */
    static String[] from(String address) {
        return new String[] {"X-Forwarded-For", address};
    }
}
