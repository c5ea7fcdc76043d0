package dev.ratelimit.spring.http;

import java.util.ArrayList;
import java.util.List;

/**
 * Splits a forwarding header into hops. It reads from the right, where the proxies wrote, so that nothing a client put
 * on the left, such as an open quote, changes how their entries are read.
 */
final class ForwardedHops {
    static final int MAX_HOPS = 32;

    private ForwardedHops() {}

    /** The nearest hops first, as text. An entry of RFC 7239's {@code Forwarded} that names no client gives "". */
    static List<String> nearestFirst(List<String> lines, boolean rfc7239) {
        List<String> hops = new ArrayList<>(4);
        for (int i = lines.size() - 1; i >= 0; i--) {
            String line = lines.get(i);
            int end = line.length();
            while (end > 0 && hops.size() < MAX_HOPS) {
                int comma = rfc7239 ? lastUnquoted(',', line, end) : line.lastIndexOf(',', end - 1);
                String entry = line.substring(comma + 1, end).strip();
                if (!entry.isEmpty()) {
                    hops.add(rfc7239 ? forParameter(entry) : entry);
                }
                end = comma;
            }
        }
        return hops;
    }

    private static String forParameter(String entry) {
        int end = entry.length();
        while (end > 0) {
            int semicolon = lastUnquoted(';', entry, end);
            String pair = entry.substring(semicolon + 1, end).strip();
            if (pair.regionMatches(true, 0, "for=", 0, 4)) {
                return pair.substring(4).replace("\"", "");
            }
            end = semicolon;
        }
        return "";
    }

    private static int lastUnquoted(char separator, String text, int end) {
        boolean quoted = false;
        for (int i = end - 1; i >= 0; i--) {
            char c = text.charAt(i);
            if (c == separator && !quoted) {
                return i;
            }
            // Seen from the right, a string ends at its opening quote, which no backslash can precede.
            if (c == '"' && !(quoted && i > 0 && text.charAt(i - 1) == '\\')) {
                quoted = !quoted;
            }
        }
        return -1;
    }
}
