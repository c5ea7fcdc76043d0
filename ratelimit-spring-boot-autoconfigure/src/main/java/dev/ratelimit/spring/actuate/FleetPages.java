package dev.ratelimit.spring.actuate;

import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.store.PageStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Adds this instance's figures to the fleet's, from a thread of its own, and sends nothing while there are none. It
 * reads a page, adds to it, and writes it back unless another instance was quicker. A page's first line lists the
 * latest batches that it holds, so one whose reply was lost is not added twice.
 */
final class FleetPages implements SmartLifecycle {
    static final Duration INTERVAL = Duration.ofSeconds(2);

    private static final Log LOG = LogFactory.getLog(FleetPages.class);

    /** Keeps each call short, since decisions share the connection and Redis's one thread. */
    private static final int PAGES_PER_WRITE = 8;

    private static final int LISTED_BATCHES = 64;
    private static final int TRIES_PER_FLUSH = 3;

    /** A Redis that is full refuses every write, and should not be asked for ever. */
    private static final int TRIES_PER_BATCH = 60;

    /** Above the store's, so that the last figures are sent before that stops. */
    private static final int PHASE = 2;

    /** A change to one page. It may be applied more than once, each time to the text that is stored by then. */
    record Addition(String page, Duration life, UnaryOperator<String> addTo) {}

    private final PageStore store;
    private final List<Supplier<List<Addition>>> sources;
    private final List<Addition> pending = new ArrayList<>();
    private String batch = "";
    private int tries;
    private volatile @Nullable ScheduledExecutorService thread;

    /** Each source hands over what it has gathered since it was last asked. */
    FleetPages(PageStore store, List<Supplier<List<Addition>>> sources) {
        this.store = store;
        this.sources = sources;
    }

    /** The sources are asked only when the last batch is through, so in an outage they gather within their own caps. */
    synchronized void flush() {
        writePending();
        if (pending.isEmpty()) {
            sources.forEach(source -> pending.addAll(source.get()));
            batch = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
            tries = 0;
            writePending();
        }
    }

    /** As {@link PageStore#read}, without the first lines. One reader at a time asks Redis, however many there are. */
    synchronized List<String> read(List<String> names, List<String> words) {
        return store.read(names, words).stream().map(FleetPages::bodyOf).toList();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The task catches its failures.
    public void start() {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("ratelimit-fleet-");
        threads.setDaemon(true);
        ScheduledExecutorService started = Executors.newSingleThreadScheduledExecutor(threads);
        started.scheduleWithFixedDelay(
                this::flushIfReachable, INTERVAL.toMillis(), INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
        thread = started;
    }

    @Override
    public void stop() {
        Optional.ofNullable(thread).ifPresent(ScheduledExecutorService::shutdown);
        thread = null;
        flushIfReachable();
    }

    @Override
    public boolean isRunning() {
        return thread != null;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    private void flushIfReachable() {
        try {
            flush();
        } catch (StoreUnavailableException e) {
            LOG.debug("The fleet's figures wait for Redis", e);
        } catch (RuntimeException e) {
            LOG.warn("Some of the fleet's figures were dropped", e);
            synchronized (this) {
                pending.clear();
            }
        }
    }

    private void writePending() {
        int lastTry = tries + TRIES_PER_FLUSH;
        while (!pending.isEmpty() && tries < lastTry) {
            List<Addition> some = pending.subList(0, Math.min(pending.size(), PAGES_PER_WRITE));
            Set<String> done = write(some);
            some.removeIf(addition -> done.contains(addition.page()));
            tries += some.isEmpty() ? 0 : 1;
        }
        if (tries >= TRIES_PER_BATCH) {
            pending.clear();
        }
    }

    /** Returns the pages that now hold the batch. */
    private Set<String> write(List<Addition> additions) {
        List<String> stored = store.read(additions.stream().map(Addition::page).toList(), List.of());
        Set<String> done = new HashSet<>();
        List<PageStore.Write> writes = new ArrayList<>();
        for (int i = 0; i < additions.size(); i++) {
            Addition addition = additions.get(i);
            String page = stored.get(i);
            List<String> batches =
                    List.of(page.substring(0, Math.max(0, page.indexOf('\n'))).split(",", -1));
            if (batches.contains(batch)) {
                done.add(addition.page());
            } else {
                String firstLine = Stream.concat(Stream.of(batch), batches.stream())
                        .limit(LISTED_BATCHES)
                        .collect(Collectors.joining(","));
                writes.add(new PageStore.Write(
                        addition.page(),
                        PageStore.versionOf(page),
                        firstLine + "\n" + addition.addTo().apply(bodyOf(page)),
                        addition.life()));
            }
        }
        if (!writes.isEmpty()) {
            done.addAll(store.write(writes));
        }
        return done;
    }

    private static String bodyOf(String page) {
        return page.substring(page.indexOf('\n') + 1);
    }
}
