package dev.ratelimit.spring.testing;

import dev.ratelimit.Caller;
import dev.ratelimit.DecisionListener;
import dev.ratelimit.Outcome;
import dev.ratelimit.Policy;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Answers with the id of the caller who was last decided on. */
@RestController
public class CallerEcho implements DecisionListener {
    private volatile String caller;

    @Override
    public void decided(Policy policy, Caller decided, Outcome outcome) {
        caller = decided.id();
    }

    @GetMapping("/")
    String caller() {
        return caller;
    }
}
