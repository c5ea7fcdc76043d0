package dev.ratelimit.spring.servlet;

import dev.ratelimit.Decision;
import dev.ratelimit.spring.RejectionWriter;
import dev.ratelimit.spring.contract.ResponsesContract;
import dev.ratelimit.spring.testing.WebApp;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class ResponsesTest extends ResponsesContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.beans(Resets.class);
    }

    @Override
    protected Class<?> ownBody() {
        return OwnBody.class;
    }

    @ParameterizedTest
    @ValueSource(strings = {"/reset/thrown?reset", "/reset/missing?reset"})
    void theHeadersOutliveAnErrorPageThatResetsTheResponse(String path) {
        assertOnlyOursOutliveAReset(path);
    }

    @RestController
    static class Resets {
        @GetMapping("/reset/handler")
        void handler(HttpServletResponse response) throws IOException {
            response.setHeader("X-Dropped", "yes");
            response.getWriter().write("half an answer");
            response.reset();
            response.getWriter().write("afresh");
        }

        @GetMapping("/reset/thrown")
        void thrown() {
            throw new IllegalStateException("for the error page");
        }

        @GetMapping(path = "/error", params = "reset")
        void errorPage(HttpServletResponse response) throws IOException {
            handler(response);
        }
    }

    static class OwnBody implements RejectionWriter {
        @Override
        public void write(HttpServletRequest request, HttpServletResponse response, Decision decision)
                throws IOException {
            response.getWriter()
                    .write(decision.budget().policy().name() + " says wait " + response.getHeader("Retry-After"));
        }
    }
}
