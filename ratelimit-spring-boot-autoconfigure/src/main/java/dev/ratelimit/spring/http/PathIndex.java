package dev.ratelimit.spring.http;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;

/**
 * Finds the rules that match a request, in time that depends on the path's depth and not on the number of rules. A tree
 * of path segments narrows them down, and Spring's own patterns have the last word.
 */
final class PathIndex<T> {
    /** A rule and what it stands for. {@code order} counts up as rules are added. */
    record Entry<T>(PathRule rule, T value, int order) {}

    private static final class Node<T> {
        final Map<String, Node<T>> byLiteral = new HashMap<>();
        final List<Entry<T>> endingHere = new ArrayList<>(0);
        final List<Entry<T>> atAnyDepth = new ArrayList<>(0);

        @Nullable
        Node<T> wildcard;

        Node<T> child(String segment) {
            if (PathRule.isLiteral(segment)) {
                return byLiteral.computeIfAbsent(fold(segment), literal -> new Node<>());
            }
            if (wildcard == null) {
                wildcard = new Node<>();
            }
            return wildcard;
        }
    }

    private final Node<T> root = new Node<>();
    private final List<Entry<T>> entries = new ArrayList<>();

    void add(PathRule rule, T value) {
        Entry<T> entry = new Entry<>(rule, value, entries.size());
        entries.add(entry);
        Node<T> node = root;
        for (String segment : PathRule.segments(rule.pattern())) {
            if (PathRule.isAnyDepth(segment)) {
                node.atAnyDepth.add(entry);
                return;
            }
            node = node.child(segment);
        }
        node.endingHere.add(entry);
    }

    List<Entry<T>> entries() {
        return entries;
    }

    /** The entries that match any of the paths, in no order. */
    List<Entry<T>> find(String method, List<PathContainer> paths) {
        if (entries.isEmpty()) {
            return List.of();
        }
        List<Entry<T>> found = new ArrayList<>(4);
        for (int i = 0; i < paths.size(); i++) {
            collect(root, 0, method, paths.get(i), found);
        }
        return found;
    }

    private void collect(Node<T> node, int from, String method, PathContainer path, List<Entry<T>> found) {
        addMatches(node.atAnyDepth, method, path, found);
        List<PathContainer.Element> elements = path.elements();
        for (int i = from; i < elements.size(); i++) {
            if (elements.get(i) instanceof PathContainer.PathSegment segment
                    && !segment.valueToMatch().isEmpty()) {
                Node<T> literal = node.byLiteral.isEmpty() ? null : node.byLiteral.get(fold(segment.valueToMatch()));
                if (literal != null) {
                    collect(literal, i + 1, method, path, found);
                }
                if (node.wildcard != null) {
                    collect(node.wildcard, i + 1, method, path, found);
                }
                return;
            }
        }
        addMatches(node.endingHere, method, path, found);
        if (node.wildcard != null) {
            // A last * also matches nothing: /files/* matches /files/.
            addMatches(node.wildcard.endingHere, method, path, found);
        }
    }

    private void addMatches(List<Entry<T>> candidates, String method, PathContainer path, List<Entry<T>> found) {
        for (int i = 0; i < candidates.size(); i++) {
            Entry<T> entry = candidates.get(i);
            if (entry.rule.allows(method) && entry.rule.pattern().matches(path)) {
                found.add(entry);
            }
        }
    }

    /** The application may have made its patterns ignore case. */
    private static String fold(String segment) {
        return segment.toLowerCase(Locale.ROOT);
    }
}
