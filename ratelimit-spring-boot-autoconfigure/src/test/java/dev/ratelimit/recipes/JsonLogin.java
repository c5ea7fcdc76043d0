package dev.ratelimit.recipes;

import dev.ratelimit.spring.RateLimited;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class JsonLogin {
    record Login(String username, String password) {}

    private final AuthenticationManager accounts;

    JsonLogin(AuthenticationManager accounts) {
        this.accounts = accounts;
    }

    @PostMapping("/login")
    @RateLimited(policy = "login-account", key = "#login.username")
    String logIn(@RequestBody Login login) {
        var attempt = UsernamePasswordAuthenticationToken.unauthenticated(login.username(), login.password());
        return "Welcome, " + accounts.authenticate(attempt).getName();
    }
}
