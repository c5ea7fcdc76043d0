package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

class ScriptHintsTest {
    @Test
    void everyScriptOnTheClassPathHasAHint() throws IOException {
        RuntimeHints hints = new RuntimeHints();
        new ScriptHints().registerHints(hints, null);
        Resource[] scripts =
                new PathMatchingResourcePatternResolver().getResources("classpath*:dev/ratelimit/**/*.lua");

        assertThat(scripts).extracting(Resource::getFilename).contains("decide.lua", "holds.lua");
        for (Resource script : scripts) {
            String url = script.getURL().toString();
            String path = url.substring(url.lastIndexOf("dev/ratelimit/"));
            assertThat(hints).as(path).matches(RuntimeHintsPredicates.resource().forResource(path));
        }
    }
}
