package dev.ratelimit.spring.servlet;

import dev.ratelimit.Decision;
import dev.ratelimit.spring.RejectionWriter;
import dev.ratelimit.spring.contract.ResponsesContract;
import dev.ratelimit.spring.testing.WebApp;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

class ResponsesTest extends ResponsesContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application;
    }

    @Override
    protected Class<?> ownBody() {
        return OwnBody.class;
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
