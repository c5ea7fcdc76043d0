package dev.ratelimit.store;

/**
 * The key of a caller whose id is not known. A store needs an id only to hash it and to pick a shard, so this key
 * carries both results. No id gives such a key, since those that start with NUL are hashed first.
 */
public final class FingerprintKey {
    private static final String MARK = "\0f";

    private FingerprintKey() {}

    public static String of(String fingerprint, int shard) {
        return MARK + (char) shard + fingerprint;
    }

    public static boolean is(String key) {
        return key.startsWith(MARK);
    }

    public static int shardIn(String key) {
        return key.charAt(MARK.length());
    }

    static String fingerprintIn(String key) {
        return key.substring(MARK.length() + 1);
    }
}
