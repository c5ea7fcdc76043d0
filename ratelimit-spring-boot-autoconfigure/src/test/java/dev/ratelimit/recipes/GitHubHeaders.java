package dev.ratelimit.recipes;

import dev.ratelimit.Budget;
import dev.ratelimit.Decision;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RejectionWriter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ModelAttribute;

@ControllerAdvice
class GitHubHeaders implements RejectionWriter {
    @ModelAttribute
    void admitted(RateLimitContext limits, HttpServletResponse response) {
        describe(limits.decision().budget(), response);
    }

    @Override
    public void write(HttpServletRequest request, HttpServletResponse response, Decision decision) throws IOException {
        describe(decision.budget(), response);
        response.setContentType("application/json");
        response.getWriter().write("{\"message\":\"API rate limit exceeded\"}");
    }

    private static void describe(Budget budget, HttpServletResponse response) {
        if (budget != null) {
            response.setHeader("X-RateLimit-Resource", budget.policy().name());
            response.setHeader("X-RateLimit-Used", Long.toString(budget.capacity() - budget.remaining()));
        }
    }
}
