package dev.ratelimit.spring.redis;

import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** A user name and a password as Lettuce takes them. */
final class Credentials {
    private Credentials() {}

    static RedisCredentialsProvider of(@Nullable String username, @Nullable String password) {
        return RedisCredentialsProvider.from(() -> current(username, password));
    }

    /** An ACL user with no password still has to be named, with any password. */
    static RedisCredentials current(@Nullable String username, @Nullable String password) {
        return StringUtils.hasText(username)
                ? RedisCredentials.just(username, Objects.requireNonNullElse(password, ""))
                : RedisCredentials.just(null, StringUtils.hasText(password) ? password : null);
    }
}
