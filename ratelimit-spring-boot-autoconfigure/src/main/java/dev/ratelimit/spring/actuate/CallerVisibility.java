package dev.ratelimit.spring.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.util.DigestUtils;

/** What a reader of the endpoint may learn about callers. */
final class CallerVisibility {
    static final String SETTING = "management.endpoint." + RateLimitEndpoint.ID + ".show-callers";

    private static final Set<String> NAMES = Set.of("caller", "address");

    private final Show show;
    private final boolean fingerprintsForAll;
    private final String salt = UUID.randomUUID().toString();

    /**
     * Without a key-secret, anyone can compute a fingerprint from a guessed address, name or API key. A reader who is
     * not signed in therefore gets stand-ins, unless {@code fingerprintsForAll}.
     */
    CallerVisibility(Show show, boolean fingerprintsForAll) {
        this.show = show;
        this.fingerprintsForAll = fingerprintsForAll;
    }

    boolean showsCallersTo(SecurityContext reader) {
        return show.isShown(reader, List.of());
    }

    /** The rows without what the reader may not see. */
    List<Map<String, Object>> filter(List<Map<String, Object>> rows, SecurityContext reader) {
        if (showsCallersTo(reader)) {
            return rows;
        }
        boolean masked = !fingerprintsForAll && reader.getPrincipal() == null;
        return rows.stream().map(row -> anonymous(row, masked)).toList();
    }

    private Map<String, Object> anonymous(Map<String, Object> row, boolean masked) {
        Map<String, Object> shown = new LinkedHashMap<>(row);
        shown.keySet().removeAll(NAMES);
        if (masked && row.get("fingerprint") instanceof String fingerprint) {
            String standIn = "~"
                    + DigestUtils.md5DigestAsHex((salt + fingerprint).getBytes(UTF_8))
                            .substring(0, 12);
            // An override's id holds the fingerprint too.
            shown.replaceAll(
                    (field, value) -> value instanceof String text ? text.replace(fingerprint, standIn) : value);
        }
        return shown;
    }
}
