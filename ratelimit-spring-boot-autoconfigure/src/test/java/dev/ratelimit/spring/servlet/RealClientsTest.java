package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.web.RequestListener;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.impl.classic.BasicHttpClientResponseHandler;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Clients that obey Retry-After get through on their one retry. Both would otherwise retry after a second. */
class RealClientsTest extends SharedAppTest {
    @Override
    protected WebApp.Builder application() {
        return WebApp.with("", Api.class).realTime();
    }

    @Test
    void curl() throws Exception {
        Process curl = new ProcessBuilder(
                        "curl",
                        "-q",
                        "--noproxy",
                        "*",
                        "--silent",
                        "--fail",
                        "--max-time",
                        "60",
                        "--retry",
                        "1",
                        app.url("/"),
                        app.url("/"))
                .redirectErrorStream(true)
                .start();

        assertThat(curl.getInputStream()).hasContent("inin");
        assertThat(curl.waitFor()).isZero();
        assertThat(app.bean(Api.class).drain()).containsExactly(true, false, true);
    }

    @Test
    void apacheHttpClient() throws Exception {
        try (CloseableHttpClient client = HttpClients.createDefault()) {
            for (int i = 0; i < 2; i++) {
                assertThat(client.execute(new HttpGet(app.url("/")), new BasicHttpClientResponseHandler()))
                        .isEqualTo("in");
            }
        }
        assertThat(app.bean(Api.class).drain()).containsExactly(true, false, true);
    }

    @RestController
    static class Api implements RequestListener {
        private final BlockingQueue<Boolean> admitted = new LinkedBlockingQueue<>();

        @GetMapping("/")
        @RateLimited(limit = "1/3s")
        String limited() {
            return "in";
        }

        @Override
        public void decided(String route, Decision decision) {
            admitted.add(decision.allowed());
        }

        List<Boolean> drain() {
            List<Boolean> all = new ArrayList<>();
            admitted.drainTo(all);
            return all;
        }
    }
}
