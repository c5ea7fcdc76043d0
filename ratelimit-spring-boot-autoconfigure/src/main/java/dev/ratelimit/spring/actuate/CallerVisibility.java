package dev.ratelimit.spring.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.spring.policy.Users;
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

    /** An operator's name is a user's too, and a reason can name anyone. */
    private static final Set<String> FOR_OPERATORS = Set.of("operator", "reason");

    private final Show show;
    private final boolean hasKeySecret;
    private final boolean changesGranted;
    private final String salt = UUID.randomUUID().toString();

    CallerVisibility(Show show, boolean hasKeySecret, boolean changesGranted) {
        this.show = show;
        this.hasKeySecret = hasKeySecret;
        this.changesGranted = changesGranted;
    }

    boolean showsCallersTo(SecurityContext reader) {
        return show.isShown(Users.isSignedIn(reader.getPrincipal()));
    }

    /** The rows without what the reader may not see. */
    List<Map<String, Object>> filter(List<Map<String, Object>> rows, SecurityContext reader) {
        return rows.stream().map(row -> filter(row, reader)).toList();
    }

    Map<String, Object> filter(Map<String, Object> row, SecurityContext reader) {
        if (showsCallersTo(reader)) {
            return row;
        }
        Map<String, Object> shown = new LinkedHashMap<>(row);
        shown.keySet().removeAll(NAMES);
        // Whoever may reset a caller or remove its override is an operator, and needs the real fingerprint to do so.
        if (changesGranted || Users.isSignedIn(reader.getPrincipal())) {
            return shown;
        }
        shown.keySet().removeAll(FOR_OPERATORS);
        // Without a key-secret, anyone can compute a fingerprint from a guessed address, name or API key.
        if (!hasKeySecret && row.get("fingerprint") instanceof String fingerprint) {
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
