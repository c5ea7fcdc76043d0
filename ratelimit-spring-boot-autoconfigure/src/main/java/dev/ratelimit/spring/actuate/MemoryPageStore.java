package dev.ratelimit.spring.actuate;

import dev.ratelimit.store.PageStore;
import java.time.Clock;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The pages of an instance that shares no store. Past its cap, those written longest ago go first. */
final class MemoryPageStore implements PageStore {
    private static final int MAX_CHARS = 4_000_000;

    private record Page(String text, Instant expiry) {}

    private final Map<String, Page> pages = new LinkedHashMap<>();
    private final Clock clock;
    private int chars;

    MemoryPageStore(Clock clock) {
        this.clock = clock;
    }

    @Override
    public synchronized List<String> read(List<String> names, List<String> words) {
        return names.stream()
                .map(this::textOf)
                .map(text -> words.isEmpty() || words.stream().anyMatch(text::contains) ? text : "")
                .toList();
    }

    /** There is only one writer, so no version is ever out of date. */
    @Override
    public synchronized Set<String> write(List<Write> writes) {
        for (Write write : writes) {
            remove(write.name());
            pages.put(write.name(), new Page(write.text(), clock.instant().plus(write.life())));
            chars += write.text().length();
        }
        for (String name : List.copyOf(pages.keySet())) {
            if (chars > MAX_CHARS || textOf(name).isEmpty()) {
                remove(name);
            }
        }
        return writes.stream().map(Write::name).collect(Collectors.toSet());
    }

    private String textOf(String name) {
        Page page = pages.get(name);
        return page == null || page.expiry().isBefore(clock.instant()) ? "" : page.text();
    }

    private void remove(String name) {
        Page removed = pages.remove(name);
        chars -= removed == null ? 0 : removed.text().length();
    }
}
