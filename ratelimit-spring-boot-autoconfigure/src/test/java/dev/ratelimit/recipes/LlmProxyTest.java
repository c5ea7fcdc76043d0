package dev.ratelimit.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LlmProxyTest extends SharedAppTest {
    @Override
    protected WebApp.Builder application() {
        return Recipes.application("llm", Recipes.TEST_CLOCK, SignIn.class, ScriptedModel.class, LlmProxy.class)
                .security();
    }

    @Test
    void theEstimateIsHeldWhileTheStreamRunsAndThenReplaced() {
        CompletableFuture<Reply> streaming =
                app.sendAsync("POST", "/v1/completions", "100 pause 200", SignIn.as("acme"));
        awaitUsed("tokens", "acme", 2000);

        app.bean(ScriptedModel.class).resume.release();

        assertThat(streaming.join().body()).isEqualTo("100;pause;200;");
        awaitUsed("tokens", "acme", 300);
        assertThat(used("requests", "acme")).isOne();
    }

    @Test
    void anAnswerPastTheBudgetIsOwedByThatTenantAlone() {
        assertThat(complete("acme", "9000 9000").body()).isEqualTo("9000;9000;");
        awaitUsed("tokens", "acme", 12_000);

        // 6,000 owed and the next estimate of 2,000, at 200 a second.
        Reply refused = complete("acme", "1");
        assertThat(refused.standing()).isEqualTo("12000 0 40");
        assertThat(refused.body()).contains("\"policy\":\"tokens\"");
        assertThat(used("requests", "acme")).isOne();
        assertThat(complete("globex", "1").status()).isEqualTo(200);
        app.clock().advance(Duration.ofSeconds(39));
        assertThat(complete("acme", "1").status()).isEqualTo(429);
        app.clock().advance(Duration.ofSeconds(1));
        assertThat(complete("acme", "1").status()).isEqualTo(200);
    }

    @Test
    void shortAnswersMeetTheLimitOnRequests() {
        assertThat(Recipes.admitted(22, i -> complete("acme", "10"))).isEqualTo(20);

        assertThat(complete("acme", "10").body()).contains("\"policy\":\"requests\"");
        awaitUsed("tokens", "acme", 200);
    }

    @Test
    void aClientThatHangsUpPaysForWhatWasGenerated() throws IOException {
        String prompt = "3000 pause 0 0 0";
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
            String request =
                    "POST /v1/completions HTTP/1.1\r\nHost: localhost\r\nAuthorization: %s\r\nContent-Length: %d\r\n\r\n%s"
                            .formatted(SignIn.as("acme")[1], prompt.length(), prompt);
            client.setSoLinger(true, 0);
            client.setSoTimeout(60_000);
            client.getOutputStream().write(request.getBytes(UTF_8));
            assertThat(client.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 200");
        } finally {
            app.bean(ScriptedModel.class).resume.release();
        }

        awaitUsed("tokens", "acme", 3000);
    }

    @Test
    void aModelThatFailsCostsNoTokens() {
        assertThat(complete("acme", "nonsense").status()).isEqualTo(500);

        awaitUsed("tokens", "acme", 0);
        assertThat(used("requests", "acme")).isOne();
    }

    private Reply complete(String tenant, String prompt) {
        return app.send("POST", "/v1/completions", prompt, SignIn.as(tenant));
    }

    /** Answers each number in the prompt with a chunk of so many tokens, and waits at the word "pause". */
    static class ScriptedModel implements LlmProxy.Model {
        final Semaphore resume = new Semaphore(0);

        @Override
        public Stream<LlmProxy.Chunk> complete(String prompt) {
            return Arrays.stream(prompt.split(" ")).map(word -> new LlmProxy.Chunk(word + ";", tokensOf(word)));
        }

        private long tokensOf(String word) {
            if (!word.equals("pause")) {
                return Long.parseLong(word);
            }
            resume.acquireUninterruptibly();
            return 0;
        }
    }
}
