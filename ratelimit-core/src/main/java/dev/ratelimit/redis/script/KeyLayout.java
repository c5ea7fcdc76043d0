package dev.ratelimit.redis.script;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.Policy;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.StoreCharge;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * One shard's key names: {@code rl1:{<namespace>}:<policy>:<slot>:<caller hash>}, where 1 is the format's version.
 * The braces are Redis Cluster's hash tag, which keeps a shard's keys in one slot.
 */
public final class KeyLayout {
    static final String BAN_SLOT = "st";
    static final String HOLDS_SLOT = "hd";
    static final String PLACES_SLOT = "cc";

    private static final int CLUSTER_SLOTS = 16384;

    private final String prefix;
    private final int shardCount;
    private final Map<String, String> policyPrefixes = new ConcurrentHashMap<>();

    private KeyLayout(String tag, int shardCount) {
        this.shardCount = shardCount;
        prefix = "rl1:{" + tag + "}:";
    }

    /** The shards' tags are chosen so that their cluster slots are evenly spaced, and so spread over the nodes. */
    public static List<KeyLayout> shards(String namespace, int count) {
        String firstTag = escape(namespace);
        List<KeyLayout> layouts = new ArrayList<>(List.of(new KeyLayout(firstTag, count)));
        for (int shard = 1; shard < count; shard++) {
            int wanted = (clusterSlot(firstTag) + shard * CLUSTER_SLOTS / count) % CLUSTER_SLOTS;
            int suffix = 0;
            while (Math.abs(clusterSlot(firstTag + ":" + suffix) - wanted) > 8) {
                suffix++;
            }
            layouts.add(new KeyLayout(firstTag + ":" + suffix, count));
        }
        return layouts;
    }

    /** What all of this shard's keys start with. */
    public String prefix() {
        return prefix;
    }

    /** How many shards the namespace has. */
    public int shardCount() {
        return shardCount;
    }

    /** A usage key but for the caller's hash. */
    String usagePrefix(Policy policy, String slot) {
        return policyPrefix(policy) + slot + ':';
    }

    /** Every key that the charge's caller may have on its policy, given the charge's limits. */
    public List<String> keysOf(StoreCharge charge) {
        String hash = charge.callerHash();
        return Stream.concat(
                        charge.limits().stream().map(CompiledLimit::slot), Stream.of(BAN_SLOT, HOLDS_SLOT, PLACES_SLOT))
                .map(slot -> usagePrefix(charge.policy(), slot) + hash)
                .toList();
    }

    public String patternFor(Policy policy) {
        return policyPrefix(policy) + '*';
    }

    public byte[] instances() {
        return bytes(prefix + "instances");
    }

    public byte[] overrides() {
        return bytes(prefix + "overrides");
    }

    /** With no colon after the prefix, it is no policy's key. */
    public byte[] page(String name) {
        return bytes(prefix + "fleet." + escape(name));
    }

    public byte[] policyUsers() {
        return bytes(prefix + "users");
    }

    public byte[] canary() {
        return bytes(prefix + "canary");
    }

    public byte[] settings() {
        return bytes(prefix + "settings");
    }

    /** Where one of an instance's calls leaves its reply. */
    public byte[] receipt(String instance, int slot) {
        return bytes(prefix + "probe:" + instance + ':' + slot);
    }

    /** Also the first key of every call on usage, since some proxies pick a server by that and ignore the hash tag. */
    public byte[] probe() {
        return bytes(prefix + "probe");
    }

    public static byte[] bytes(String key) {
        return key.getBytes(US_ASCII);
    }

    private String policyPrefix(Policy policy) {
        return policyPrefixes.computeIfAbsent(policy.id(), id -> prefix + escape(id) + ':');
    }

    /** Leaves no colon, brace or glob character, so that no name can pass for another or match its keys. */
    private static String escape(String name) {
        return URLEncoder.encode(name, UTF_8).replace("*", "%2A").replace("%2F", "/");
    }

    /** CRC16/XMODEM, as Redis Cluster specifies. */
    private static int clusterSlot(String tag) {
        int crc = 0;
        for (byte b : bytes(tag)) {
            crc ^= b << 8;
            for (int bit = 0; bit < 8; bit++) {
                crc = (crc & 0x8000) == 0 ? crc << 1 : (crc << 1) ^ 0x1021;
            }
        }
        return crc & (CLUSTER_SLOTS - 1);
    }
}
