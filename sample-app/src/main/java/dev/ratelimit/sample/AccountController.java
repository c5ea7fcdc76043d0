package dev.ratelimit.sample;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.http.HttpStatus;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.crypto.password.Pbkdf2PasswordEncoder;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Knows nothing of limits: the policies {@code signup} and {@code login} count by the status that it answers. */
@RestController
class AccountController {
    record Credentials(String username, String password) {
        Credentials {
            Assert.hasText(username, "username must not be blank");
            Assert.hasText(password, "password must not be blank");
        }
    }

    record Account(String username) {}

    private final PasswordEncoder passwords = Pbkdf2PasswordEncoder.defaultsForSpringSecurity_v5_8();
    private final Map<String, String> hashes = new ConcurrentHashMap<>();

    @PostMapping("/signup")
    @ResponseStatus(HttpStatus.CREATED)
    Account signUp(@RequestBody Credentials credentials) {
        if (hashes.putIfAbsent(credentials.username(), passwords.encode(credentials.password())) != null) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "That username is taken");
        }
        return new Account(credentials.username());
    }

    @PostMapping("/login")
    Account logIn(@RequestBody Credentials credentials) {
        if (!passwords.matches(credentials.password(), hashes.get(credentials.username()))) {
            throw new ResponseStatusException(HttpStatus.UNAUTHORIZED, "Wrong username or password");
        }
        return new Account(credentials.username());
    }
}
