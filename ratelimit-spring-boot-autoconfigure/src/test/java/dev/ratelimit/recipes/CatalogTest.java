package dev.ratelimit.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class CatalogTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachUseOfAFieldIsChargedAndARefusalLeavesTheOthers(boolean reactive) {
        WebApp.Builder application = Recipes.application(
                        "graphql",
                        Recipes.TEST_CLOCK + "\nspring.graphql.schema.locations: classpath:recipes/",
                        Catalog.class)
                .graphQl();
        try (WebApp app = (reactive ? application.reactive() : application).start()) {
            app.limiter().resetAll();
            BiFunction<String, String, Reply> ask = (key, query) -> app.send(
                    "POST",
                    "/graphql",
                    "{\"query\":\"{" + query + "}\"}",
                    "Content-Type",
                    "application/json",
                    "X-API-Key",
                    key);

            Reply reply = ask.apply("k", "a: search(first: 60) b: search(first: 60) version");

            assertThat(reply.body()).contains("anvil", "\"version\":\"1\"").containsOnlyOnce("anvil");
            assertThat(Recipes.json(reply, "$.errors[0].extensions.classification", String.class))
                    .isEqualTo("RATE_LIMITED");
            assertThat(Recipes.json(reply, "$.errors[0].extensions.retryAfterMillis", Integer.class))
                    .isEqualTo(12_000);
            assertThat(ask.apply("other", "search(first: 60)").body()).doesNotContain("errors");
        }
    }
}
