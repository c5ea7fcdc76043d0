package dev.ratelimit.store;

import java.time.Duration;
import java.util.List;
import java.util.Set;

/**
 * Named texts that expire, in which instances add up their figures. A page has no NUL, and begins with its version,
 * which is 8 hexadecimal digits. The methods block, and throw {@link dev.ratelimit.StoreUnavailableException} if Redis
 * fails.
 */
public interface PageStore {
    int VERSION_LENGTH = 8;

    /** A page's new text, to be written if its version is still {@code replaces}. That is empty for a missing page. */
    record Write(String name, String replaces, String text, Duration life) {}

    /** Each page's text. It is empty if the page is missing or, where any are given, holds none of the words. */
    List<String> read(List<String> names, List<String> words);

    /** Returns the names of the pages that were written. */
    Set<String> write(List<Write> writes);

    static String versionOf(String page) {
        return page.isEmpty() ? "" : page.substring(0, VERSION_LENGTH);
    }
}
