package dev.ratelimit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;

/**
 * The first 96 bits of SHA-256(SHA-256(secret), id), in 16 URL-safe characters. Cutting the hash short is what makes
 * a secret prefix sound, at a quarter of HMAC's work.
 */
final class CallerHasher {
    static final CallerHasher UNKEYED = new CallerHasher("");

    private static final int HASH_BYTES = 12;

    private final MessageDigest afterSecret;

    CallerHasher(String secret) {
        try {
            afterSecret = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
        afterSecret.update(afterSecret.digest(secret.getBytes(UTF_8)));
    }

    String hash(String id) {
        try {
            byte[] digest = ((MessageDigest) afterSecret.clone()).digest(id.getBytes(UTF_8));
            return Base64.getUrlEncoder().encodeToString(Arrays.copyOf(digest, HASH_BYTES));
        } catch (CloneNotSupportedException e) {
            throw new IllegalStateException(e);
        }
    }
}
