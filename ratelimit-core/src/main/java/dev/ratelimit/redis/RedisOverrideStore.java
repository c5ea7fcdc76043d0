package dev.ratelimit.redis;

import dev.ratelimit.Overrides;
import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.redis.OverrideSnapshot.Stamped;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.StoredOverride;
import java.lang.System.Logger.Level;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Overrides in a Redis hash, whose version is checked on each beat and never on a request. Each instance holds a copy,
 * and writes back whatever Redis has lost. See {@code overrides.lua}.
 */
final class RedisOverrideStore implements OverrideStore {
    private static final System.Logger LOG = System.getLogger(Overrides.class.getName());

    /** How long a hash without overrides keeps its history of removals once no instance renews it. */
    private static final Duration EMPTY_LIFE = Duration.ofDays(30);

    /** A change is tried again only when another instance's came between its read and its write. */
    private static final int MAX_ATTEMPTS = 20;

    private static final String UNKNOWN_VERSION = "unknown";

    private final KeyLayout layout;
    private final Clock clock;
    private final Supplier<CompletableFuture<Session>> sessions;

    /** Changes queue here first, so that a beat waits behind one of them at most. */
    private final Lock changeQueue = new ReentrantLock(true);

    /** Guards the fields below, and is held across calls to Redis, so that replies are applied in order. */
    private final Lock lock = new ReentrantLock(true);

    private final List<Subscriber> subscribers = new ArrayList<>();
    private final Map<String, StoredOverride> published = new HashMap<>();
    private OverrideSnapshot held = new OverrideSnapshot();
    private String version = UNKNOWN_VERSION;
    private Instant renewal = Instant.MAX;
    private boolean foundEmptied;
    private volatile String secretTag = "";

    RedisOverrideStore(KeyLayout layout, Clock clock, Supplier<CompletableFuture<Session>> sessions) {
        this.sessions = sessions;
        this.layout = layout;
        this.clock = clock;
    }

    @Override
    public boolean put(StoredOverride override) {
        return change(override.id(), override);
    }

    @Override
    public boolean remove(String id) {
        // The hash's other fields have no colon.
        return id.contains(":") && change(id, null);
    }

    @Override
    public void subscribe(String secretTag, Subscriber subscriber) {
        holding(lock, () -> {
            this.secretTag = secretTag;
            subscriber.changed(List.copyOf(published.values()), List.of());
            return subscribers.add(subscriber);
        });
    }

    /** Empty until a limiter has subscribed. */
    String secretTag() {
        return secretTag;
    }

    /** Takes in other instances' changes. Returns whether Redis was found without the hash since the last beat. */
    boolean refresh(Session session) {
        return holding(lock, () -> {
            Instant now = clock.instant();
            sync(session, now.isAfter(renewal) || held.needsTidying(now, secretTag) ? UNKNOWN_VERSION : version);
            boolean emptied = foundEmptied;
            foundEmptied = false;
            return emptied;
        });
    }

    private boolean change(String id, @Nullable StoredOverride override) {
        return holding(changeQueue, () -> {
            try {
                // Outside the lock, which a new connection's first beat needs.
                Session session = sessions.get().join();
                return holding(lock, () -> send(session, id, override));
            } catch (CompletionException e) {
                throw new StoreUnavailableException("Redis did not confirm the change to the overrides", e.getCause());
            }
        });
    }

    private boolean send(Session session, String id, @Nullable StoredOverride override) {
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            long stamp = held.nextStamp(clock.instant());
            List<Object> fields = new ArrayList<>(List.of(
                    CAPACITY,
                    OverrideSnapshot.KEPT_REMOVALS,
                    OverrideSnapshot.idHash(id),
                    OverrideHash.stampText(stamp)));
            fields.addAll(
                    override == null ? OverrideHash.removal(id) : OverrideHash.fieldsOf(new Stamped(override, stamp)));
            String outcome = write(session, override == null ? "remove" : "put", fields);
            if (outcome.equals("done")) {
                applyOwn(id, override, stamp);
                return true;
            }
            // The hash may be full of overrides that have lapsed, or have lost the one that is to be removed.
            if (outcome.equals("refused") && attempt > 0) {
                return false;
            }
            sync(session, UNKNOWN_VERSION);
        }
        throw new StoreUnavailableException("Other instances kept changing the overrides; try again", null);
    }

    private void applyOwn(String id, @Nullable StoredOverride override, long stamp) {
        if (override == null) {
            held.remove(id, stamp);
            publish(List.of(), List.of(id));
            // The hash has begun to expire if that was the last one.
            renewal = held.overrides().isEmpty() ? Instant.MIN : renewal;
        } else {
            held.put(override, stamp);
            publish(List.of(override), List.of());
        }
    }

    /** Merges Redis's copy with this one, unless Redis is at the given version, and writes back what Redis lacks. */
    private void sync(Session session, String knownVersion) {
        List<String> reply = call(session, List.of("read", knownVersion, ""));
        if (reply.equals(List.of("same"))) {
            return;
        }
        Instant now = clock.instant();
        OverrideHash stored = new OverrideHash(reply);
        OverrideSnapshot merged = stored.mergedWith(held, now);
        merged.tidy(now, secretTag);
        foundEmptied |= !stored.hasHistory();
        publishAll(merged);

        Instant expiry = stored.expiry();
        renewal = expiry == null ? Instant.MAX : expiry.minus(EMPTY_LIFE.dividedBy(2));
        version = stored.version();
        if (stored.holds(merged) && !now.isAfter(renewal)) {
            held = merged;
            return;
        }
        // Stamps given here count only once Redis has them. If another instance comes first, the next beat reads again.
        if (write(session, "rewrite", stored.rewriteTo(merged)).equals("done")) {
            held = merged;
            renewal = merged.overrides().isEmpty() ? now.plus(EMPTY_LIFE.dividedBy(2)) : Instant.MAX;
            long restored = stored.countMissing(merged);
            if (restored > 0) {
                LOG.log(Level.WARNING, "Restored " + restored + " rate limit overrides that Redis had lost");
            }
        }
    }

    /** Returns the script's outcome. If nobody else's change came before this one, there is nothing new to read. */
    private String write(Session session, String action, List<Object> rest) {
        String newVersion = UUID.randomUUID().toString();
        List<Object> fields =
                new ArrayList<>(List.of(action, version, newVersion, clock.millis(), EMPTY_LIFE.toMillis()));
        fields.addAll(rest);
        String before = version;
        version = UNKNOWN_VERSION;
        List<String> reply = call(session, fields);
        if (reply.equals(List.of("done", before))) {
            version = newVersion;
        }
        return reply.get(0);
    }

    private List<String> call(Session session, List<?> fields) {
        return Script.textReply(
                session.call(Script.OVERRIDES, Script.textArgument(fields.toArray()), layout.overrides())
                        .join());
    }

    private void publishAll(OverrideSnapshot snapshot) {
        publish(
                snapshot.overrides().values().stream()
                        .map(Stamped::override)
                        .filter(override -> !override.equals(published.get(override.id())))
                        .toList(),
                published.keySet().stream()
                        .filter(id -> !snapshot.overrides().containsKey(id))
                        .toList());
    }

    private void publish(List<StoredOverride> put, List<String> removedIds) {
        put.forEach(override -> published.put(override.id(), override));
        removedIds.forEach(published::remove);
        subscribers.forEach(subscriber -> subscriber.changed(put, removedIds));
    }

    private static boolean holding(Lock lock, BooleanSupplier work) {
        lock.lock();
        try {
            return work.getAsBoolean();
        } finally {
            lock.unlock();
        }
    }
}
