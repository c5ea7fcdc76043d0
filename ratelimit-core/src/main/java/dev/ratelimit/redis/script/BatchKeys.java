package dev.ratelimit.redis.script;

import dev.ratelimit.Algorithm;
import dev.ratelimit.store.CompiledLimit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The keys of one call, each sent once. Those that are read whole come first and are numbered from 1: the one by which
 * the call is routed, its receipt, and then the steps'. Those that are
 * read in pages come last and are numbered backwards from -1.
 */
final class BatchKeys {
    private final Map<String, Short> numbers;
    private final List<byte[]> whole;
    private final List<byte[]> paged = new ArrayList<>();

    BatchKeys(int expected, byte[] routingKey, byte[] receiptKey) {
        numbers = new HashMap<>(2 * expected);
        whole = new ArrayList<>(expected + 2);
        whole.add(routingKey);
        whole.add(receiptKey);
    }

    static boolean isPaged(CompiledLimit limit) {
        return limit.algorithm() == Algorithm.SLIDING_LOG;
    }

    short number(String key, boolean isPaged) {
        short next = (short) (isPaged ? -paged.size() - 1 : whole.size() + 1);
        Short known = numbers.putIfAbsent(key, next);
        if (known != null) {
            return known;
        }
        (isPaged ? paged : whole).add(KeyLayout.bytes(key));
        return next;
    }

    /** How many keys the steps use. */
    int count() {
        return numbers.size();
    }

    int wholeCount() {
        return whole.size();
    }

    byte[][] inOrder() {
        byte[][] keys = whole.toArray(new byte[whole.size() + paged.size()][]);
        for (int i = 0; i < paged.size(); i++) {
            keys[keys.length - 1 - i] = paged.get(i);
        }
        return keys;
    }
}
