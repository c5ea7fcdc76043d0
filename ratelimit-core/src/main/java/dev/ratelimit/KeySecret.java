package dev.ratelimit;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.store.CallerHasher;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.HexFormat;
import javax.crypto.Cipher;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Derives a tag and an encryption key from the key secret, by hashing two fixed texts as if they were callers. No
 * caller's key starts with NUL and t or n, so no fingerprint can give either away.
 */
final class KeySecret {
    private static final String TAG_INPUT = "\0tag";
    private static final String NAME_KEY_INPUT = "\0name";

    /**
     * The tag is stored in Redis, where a reader could test guesses of the secret against it. So the hash is slow, and
     * so short that one in 65,536 wrong guesses matches too.
     */
    private static final int TAG_BITS = 16;

    private static final int TAG_ITERATIONS = 100_000;
    private static final byte[] TAG_SALT = "ratelimit key-secret tag".getBytes(US_ASCII);

    private final String tag;
    private final SecretKeySpec nameKey;

    KeySecret(CallerHasher hasher) {
        String seed = hasher.hash(TAG_INPUT);
        tag = seed.equals(CallerHasher.UNKEYED.hash(TAG_INPUT)) ? "none" : slowHash(seed);
        nameKey = new SecretKeySpec(hasher.hash(NAME_KEY_INPUT).getBytes(US_ASCII), "AES");
    }

    /** Tells this secret from another one, and is stored to that end. */
    String tag() {
        return tag;
    }

    /** With a secret, Redis must not give callers' names away, so a name is stored encrypted. */
    String encrypt(String name, String fingerprint) {
        return Base64.getEncoder().encodeToString(crypt(Cipher.ENCRYPT_MODE, name.getBytes(UTF_8), fingerprint));
    }

    String decrypt(String stored, String fingerprint) {
        return new String(crypt(Cipher.DECRYPT_MODE, Base64.getDecoder().decode(stored), fingerprint), UTF_8);
    }

    private byte[] crypt(int direction, byte[] input, String fingerprint) {
        try {
            Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
            cipher.init(direction, nameKey, new IvParameterSpec(fingerprint.getBytes(US_ASCII)));
            return cipher.doFinal(input);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String slowHash(String seed) {
        try {
            return HexFormat.of()
                    .formatHex(SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                            .generateSecret(new PBEKeySpec(seed.toCharArray(), TAG_SALT, TAG_ITERATIONS, TAG_BITS))
                            .getEncoded());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
