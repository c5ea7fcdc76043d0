package dev.ratelimit.redis;

import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.UUID;

/**
 * Logs an error when the settings that place a caller's usage are not those of the last instance to check. So a change
 * is logged once, and instances that differ keep logging it. See {@code settings.lua}.
 */
final class SettingsCheck {
    private static final System.Logger LOG = System.getLogger(SettingsCheck.class.getName());

    /** Outlasts a monthly quota. */
    private static final Duration LIFE = Duration.ofDays(35);

    private final KeyLayout layout;
    private boolean hasRun;

    SettingsCheck(KeyLayout layout) {
        this.layout = layout;
    }

    boolean hasRun() {
        return hasRun;
    }

    void run(Session session, String secretTag) {
        String shards = Integer.toString(layout.shardCount());
        byte[] argument = Script.textArgument(UUID.randomUUID(), secretTag + "," + shards, LIFE.toMillis());
        String[] other = Script.textReply(session.call(Script.SETTINGS, argument, layout.settings())
                        .join())
                .get(0)
                .split(",", -1);
        hasRun = true;
        if (other.length != 2) {
            return;
        }
        if (!other[0].equals(secretTag)) {
            report(
                    "ratelimit.key-secret is not the one that",
                    "Callers' usage and bans are counted apart under each secret, and an override for a caller applies"
                            + " only under the secret that it was made with");
        }
        if (!other[1].equals(shards)) {
            report(
                    "ratelimit.redis.shards is " + shards + ", not the " + other[1] + " that",
                    "Most callers' usage and bans are counted apart under each number");
        }
    }

    private void report(String difference, String cost) {
        LOG.log(
                Level.ERROR,
                difference + " an earlier or another instance used for " + layout.prefix() + ". " + cost
                        + ". Unless the change is meant, give every instance the earlier value");
    }
}
