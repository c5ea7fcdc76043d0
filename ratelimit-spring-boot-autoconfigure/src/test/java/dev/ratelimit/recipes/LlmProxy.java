package dev.ratelimit.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RateLimited;
import jakarta.servlet.http.HttpServletResponse;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

@RestController
class LlmProxy {
    private final Model model;

    LlmProxy(Model model) {
        this.model = model;
    }

    interface Model {
        Stream<Chunk> complete(String prompt);
    }

    record Chunk(String text, long tokens) {}

    @PostMapping("/v1/completions")
    @RateLimited(cost = 2000)
    StreamingResponseBody complete(@RequestBody String prompt, RateLimitContext limits, HttpServletResponse response) {
        return out -> {
            long tokens = 0;
            try (Stream<Chunk> chunks = model.complete(prompt)) {
                for (var rest = chunks.iterator(); rest.hasNext(); ) {
                    Chunk chunk = rest.next();
                    tokens += chunk.tokens();
                    out.write(chunk.text().getBytes(UTF_8));
                    response.flushBuffer();
                }
            } finally {
                limits.settle("tokens", tokens);
            }
        };
    }
}
