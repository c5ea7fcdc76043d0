package dev.ratelimit.recipes;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.CallerResolver;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Optional;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.security.core.token.Sha512DigestUtils;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

@Component
class ApiKeyFilter extends OncePerRequestFilter {
    private final JdbcClient database;

    ApiKeyFilter(JdbcClient database) {
        this.database = database;
    }

    record Customer(String id, String plan, String negotiated) {
        Caller asCaller() {
            Caller caller = Caller.of(id, plan);
            return negotiated == null ? caller : caller.withLimitsFor("quota", negotiated);
        }
    }

    @Bean
    static CallerResolver customer() {
        return request -> (Caller) request.getAttribute("caller");
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        Optional<Customer> customer =
                Optional.ofNullable(request.getHeader("X-API-Key")).flatMap(this::ownerOf);
        if (customer.isEmpty()) {
            response.setStatus(401);
            return;
        }
        request.setAttribute("caller", customer.get().asCaller());
        chain.doFilter(request, response);
    }

    private Optional<Customer> ownerOf(String key) {
        return database.sql("select c.* from customer c join api_key k on k.customer = c.id where k.sha512 = ?")
                .param(Sha512DigestUtils.shaHex(key))
                .query(Customer.class)
                .optional();
    }
}
