package dev.ratelimit.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The first 96 bits of SHA-256(SHA-256(secret), id), in 16 URL-safe characters. Cutting the hash short is what makes
 * a secret prefix sound, at a quarter of HMAC's work.
 */
public final class CallerHasher {
    public static final CallerHasher UNKEYED = new CallerHasher("");

    private static final int HASH_BYTES = 12;

    private final byte[] hashedSecret;

    /** Making a digest costs more than using it, and mostly one thread at a time hashes: the one that sends a batch. */
    private final AtomicReference<@Nullable MessageDigest> spare = new AtomicReference<>();

    public CallerHasher(String secret) {
        hashedSecret = newDigest().digest(secret.getBytes(UTF_8));
    }

    /** What stands for the caller with this key outside the process. */
    public String fingerprint(String key) {
        return FingerprintKey.is(key) ? FingerprintKey.fingerprintIn(key) : hash(key);
    }

    public String hash(String id) {
        MessageDigest digest = Objects.requireNonNullElseGet(spare.getAndSet(null), CallerHasher::newDigest);
        digest.update(hashedSecret);
        byte[] hash = digest.digest(id.getBytes(UTF_8));
        spare.setRelease(digest);
        return Base64.getUrlEncoder().encodeToString(Arrays.copyOf(hash, HASH_BYTES));
    }

    private static MessageDigest newDigest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
