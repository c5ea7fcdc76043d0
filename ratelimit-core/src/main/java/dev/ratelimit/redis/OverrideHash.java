package dev.ratelimit.redis;

import dev.ratelimit.redis.OverrideSnapshot.Stamped;
import dev.ratelimit.store.StoredOverride;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Redis's hash of overrides, as one read found it.
 *
 * <pre>
 * (empty)   a version, which every change replaces
 * an id     head: [expiry in epoch ms, or 0] [text for format 1]
 *           then, but for what a format 1 instance wrote, two NULs and the tail: LAPSED[stamp]|[secret tag]|[text]
 * history   [expiry] LAPSED[version] [count] [latest stamp] [horizon] [removals]
 * </pre>
 *
 * <p>A format 1 instance splits the hash at NULs, and takes every text for an override. LAPSED begins one that ended in
 * 1970, so such an instance passes over tails and the history in silence. All of it is in one key, so that Redis cannot
 * lose a part.
 */
final class OverrideHash {
    private static final String HISTORY_FIELD = "history";

    private static final Pattern HEAD = Pattern.compile("(?:(\\d{1,18}) )?(.*)", Pattern.DOTALL);
    private static final Pattern TAIL = Pattern.compile("(?:[^|]*\\|){5}(\\d{1,15})\\|([^|]*)\\|(.*)", Pattern.DOTALL);
    private static final Pattern HISTORY =
            Pattern.compile("(\\d{1,18}) \\S*\\|([^| ]+) \\d+ (\\d{1,15}) (\\d{1,15}) (\\S*)");
    private static final Pattern REMOVAL = Pattern.compile("(.{16}):(\\d{15})");

    private final String version;
    private final OverrideSnapshot snapshot = new OverrideSnapshot();
    private final List<StoredOverride> unstamped = new ArrayList<>();
    private @Nullable String historyVersion;
    private @Nullable Instant expiry;

    /** Takes the reply to a read: the version, then each field's id, head and tail. */
    OverrideHash(List<String> reply) {
        version = reply.get(0);
        for (int i = 1; i + 2 < reply.size(); i += 3) {
            if (reply.get(i).equals(HISTORY_FIELD)) {
                readHistory(reply.get(i + 1));
            } else {
                readOverride(reply.get(i), reply.get(i + 1), reply.get(i + 2));
            }
        }
        if (hasHistory() && !version.equals(historyVersion)) {
            // A format 1 instance has made a change, and it records no removals. What is missing now, it removed.
            snapshot.raiseHorizon(snapshot.latest());
        }
    }

    String version() {
        return version;
    }

    /** False if the hash is new, or was lost. */
    boolean hasHistory() {
        return historyVersion != null;
    }

    /** When Redis drops the hash, which it does only to an empty one. */
    @Nullable
    Instant expiry() {
        return expiry;
    }

    /** What Redis and the instance know together. Changes by format 1 instances count as made now. */
    OverrideSnapshot mergedWith(OverrideSnapshot held, Instant now) {
        OverrideSnapshot merged = held.mergedWith(snapshot);
        long stamp = merged.nextStamp(now);
        unstamped.forEach(override -> merged.put(override, stamp));
        return merged;
    }

    boolean holds(OverrideSnapshot wanted) {
        return version.equals(historyVersion)
                && unstamped.isEmpty()
                && snapshot.overrides().equals(wanted.overrides())
                && !wanted.knowsMoreRemovalsThan(snapshot);
    }

    /** How many of these overrides Redis has nothing for. */
    long countMissing(OverrideSnapshot wanted) {
        return wanted.overrides().size()
                - unstamped.size()
                - snapshot.overrides().keySet().stream()
                        .filter(wanted.overrides()::containsKey)
                        .count();
    }

    /** The script's fields for a rewrite that leaves the hash holding this. */
    List<Object> rewriteTo(OverrideSnapshot wanted) {
        String removals = wanted.removals().stream()
                .map(removal -> removal.getKey() + ":" + stampText(removal.getValue()))
                .collect(Collectors.joining());
        List<Object> fields =
                new ArrayList<>(List.of(wanted.overrides().size(), wanted.latest(), wanted.horizon(), removals));
        List<String> storedIds = new ArrayList<>(snapshot.overrides().keySet());
        unstamped.forEach(override -> storedIds.add(override.id()));
        storedIds.stream().filter(id -> !wanted.overrides().containsKey(id)).forEach(id -> fields.addAll(removal(id)));
        wanted.overrides().forEach((id, stamped) -> {
            if (!stamped.equals(snapshot.overrides().get(id))) {
                fields.addAll(fieldsOf(stamped));
            }
        });
        return fields;
    }

    /** The id, head and tail that the script writes. */
    static List<String> fieldsOf(Stamped stamped) {
        StoredOverride override = stamped.override();
        Instant until = override.expiry();
        return List.of(
                override.id(),
                (until == null ? 0 : until.toEpochMilli()) + " " + override.firstFormatText(),
                stamped.stamp() + "|" + override.secretTag() + "|" + override.text());
    }

    static List<String> removal(String id) {
        return List.of(id, "", "");
    }

    /** Of fixed width, so that the script drops the oldest removal without parsing the rest. */
    static String stampText(long stamp) {
        return String.format(Locale.ROOT, "%015d", stamp);
    }

    private void readOverride(String id, String head, String tail) {
        Matcher first = HEAD.matcher(head);
        Instant until = first.matches() && first.group(1) != null ? instantOrNull(first.group(1)) : null;
        Matcher rest = TAIL.matcher(tail);
        if (rest.matches()) {
            snapshot.put(
                    new StoredOverride(id, rest.group(3), first.group(2), rest.group(2), until),
                    Long.parseLong(rest.group(1)));
        } else {
            unstamped.add(new StoredOverride(id, first.group(2), first.group(2), "", until));
        }
    }

    private void readHistory(String text) {
        Matcher history = HISTORY.matcher(text);
        if (history.matches()) {
            expiry = instantOrNull(history.group(1));
            historyVersion = history.group(2);
            snapshot.noteStamp(Long.parseLong(history.group(3)));
            snapshot.raiseHorizon(Long.parseLong(history.group(4)));
            REMOVAL.matcher(history.group(5))
                    .results()
                    .forEach(removal -> snapshot.noteRemoval(removal.group(1), Long.parseLong(removal.group(2))));
        }
    }

    private static @Nullable Instant instantOrNull(String epochMillis) {
        long millis = Long.parseLong(epochMillis);
        return millis == 0 ? null : Instant.ofEpochMilli(millis);
    }
}
