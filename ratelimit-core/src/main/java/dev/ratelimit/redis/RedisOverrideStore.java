package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import dev.ratelimit.store.OverrideStore;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Notices in a Redis hash, whose version is checked on each beat and never on a request. See {@code overrides.lua}. */
final class RedisOverrideStore implements OverrideStore {
    private final KeyLayout layout;
    private final Clock clock;
    private final List<Consumer<Map<String, String>>> readers = new ArrayList<>();
    private volatile @Nullable Session lastSession;
    private volatile String version = "";
    private Map<String, String> notices = Map.of();

    RedisOverrideStore(KeyLayout layout, Clock clock) {
        this.layout = layout;
        this.clock = clock;
    }

    @Override
    public CompletableFuture<Boolean> post(String id, String text, @Nullable Instant expiry) {
        String notice = (expiry == null ? 0 : expiry.toEpochMilli()) + " " + text;
        return change("post", id, notice);
    }

    @Override
    public CompletableFuture<Boolean> remove(String id) {
        return change("remove", id, "");
    }

    @Override
    public synchronized void subscribe(Consumer<Map<String, String>> reader) {
        readers.add(reader);
        reader.accept(notices);
    }

    void refresh(Session session) {
        run(session, "read", "", "").join();
        lastSession = session;
    }

    private CompletableFuture<Boolean> change(String action, String id, String notice) {
        Session session = lastSession;
        return session == null || !session.isOpen()
                ? CompletableFuture.failedFuture(new StoreUnavailableException("Redis is unavailable", null))
                : run(session, action, id, notice);
    }

    private CompletableFuture<Boolean> run(Session session, String action, String id, String notice) {
        String known = version;
        byte[] argument = Script.textArgument(action, known, UUID.randomUUID(), clock.millis(), CAPACITY, id, notice);
        return session.call(Script.OVERRIDES, argument, layout.overrides())
                .thenApply(Script::textReply)
                .thenApply(reply -> {
                    if (!reply.get(1).equals(known)) {
                        show(reply.get(1), reply.subList(2, reply.size()));
                    }
                    return Boolean.parseBoolean(reply.get(0));
                });
    }

    private synchronized void show(String newVersion, List<String> idsAndTexts) {
        Map<String, String> read = new HashMap<>();
        for (int i = 0; i + 1 < idsAndTexts.size(); i += 2) {
            read.put(idsAndTexts.get(i), idsAndTexts.get(i + 1));
        }
        version = newVersion;
        notices = Map.copyOf(read);
        readers.forEach(reader -> reader.accept(notices));
    }
}
