package dev.ratelimit.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class GitHubSchemeTest extends SharedAppTest {
    @Override
    protected WebApp.Builder application() {
        return Recipes.application("github", Recipes.TEST_CLOCK, SignIn.class, GitHubHeaders.class, Api.class)
                .security();
    }

    @BeforeEach
    void startAtTenPastAnHour() {
        app.clock().set(Instant.ofEpochSecond(1_900_800_600));
    }

    @Test
    void anAddressHasSixtyAnHourUntilItSignsIn() {
        assertThat(headers(app.get("/repos"))).isEqualTo("200 core 60 59 1 1900803600");
        assertThat(Recipes.admitted(61, i -> app.get("/repos"))).isEqualTo(59);

        Reply refused = app.get("/repos");
        assertThat(headers(refused)).isEqualTo("429 core 60 0 60 1900803600");
        assertThat(refused.body()).isEqualTo("{\"message\":\"API rate limit exceeded\"}");
        assertThat(Long.parseLong(refused.header("Retry-After"))).isBetween(3000L, 3060L);
        assertThat(headers(app.get("/repos", Recipes.from("203.0.113.1")))).isEqualTo("200 core 60 59 1 1900803600");
        assertThat(headers(app.get("/repos", SignIn.as("ada")))).isEqualTo("200 core 5000 4999 1 1900803600");
        app.clock().set(Instant.ofEpochSecond(1_900_803_600));
        assertThat(headers(app.get("/repos"))).isEqualTo("200 core 60 59 1 1900807200");
    }

    @Test
    void aUserHasFiveThousandAnHour() {
        app.limiter().tryAcquire("core", "ada", 4998).orThrow();

        assertThat(app.statuses(3, "/repos", SignIn.as("ada"))).containsExactly(200, 200, 429);
        assertThat(app.get("/repos", SignIn.as("bob")).status()).isEqualTo(200);
        assertThat(app.get("/search/code", SignIn.as("ada")).status()).isEqualTo(200);
    }

    @Test
    void searchIsCountedApart() {
        assertThat(Recipes.admitted(31, i -> app.get("/search/code", SignIn.as("ada"))))
                .isEqualTo(30);

        assertThat(headers(app.get("/search/code", SignIn.as("ada")))).isEqualTo("429 search 30 0 30 1900800660");
        assertThat(headers(app.get("/repos", SignIn.as("ada")))).isEqualTo("200 core 5000 4999 1 1900803600");
    }

    private static String headers(Reply reply) {
        return Stream.of("Resource", "Limit", "Remaining", "Used", "Reset")
                .map(name -> reply.header("X-RateLimit-" + name))
                .collect(Collectors.joining(" ", reply.status() + " ", ""));
    }

    @RestController
    static class Api {
        @GetMapping({"/repos", "/search/code"})
        List<String> nothing() {
            return List.of();
        }
    }
}
