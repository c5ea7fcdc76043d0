package dev.ratelimit.recipes;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.spring.RateLimited;
import graphql.ErrorClassification;
import graphql.GraphQLError;
import graphql.GraphqlErrorBuilder;
import java.util.List;
import java.util.Map;
import org.springframework.graphql.data.method.annotation.Argument;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.stereotype.Controller;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Controller
class Catalog {
    @QueryMapping
    @RateLimited(policy = "search", costExpression = "#first")
    Mono<List<String>> search(@Argument int first) {
        return Flux.just("anvil", "bellows", "chisel").take(first).collectList();
    }

    @QueryMapping
    String version() {
        return "1";
    }

    @GraphQlExceptionHandler
    GraphQLError refused(GraphqlErrorBuilder<?> error, RateLimitExceededException refusal) {
        return error.errorType(ErrorClassification.errorClassification("RATE_LIMITED"))
                .message("Too many requests")
                .extensions(Map.of(
                        "retryAfterMillis", refusal.decision().retryAfter().toMillis()))
                .build();
    }
}
