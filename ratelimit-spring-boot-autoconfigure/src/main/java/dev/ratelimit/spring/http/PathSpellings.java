package dev.ratelimit.spring.http;

import dev.ratelimit.spring.policy.PathIds;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.http.server.PathContainer;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Where a controller's pattern has a variable, Spring takes many spellings of a segment for one value: {@code v1},
 * {@code V1} and {@code 1.0} for an API version, or {@code 42} and {@code 042} for an id. A configured pattern names
 * one of them. This adds the configured spellings to a request's path, so that the pattern matches all.
 */
final class PathSpellings {
    private static final PathContainer.Options DECODED = PathContainer.Options.create('/', false);

    /** The configured literals, by their segment's index and then by their value. */
    private final Map<Integer, Map<Object, Set<String>>> literals = new HashMap<>();

    private final Map<Integer, Function<String, @Nullable Object>> versionParsers = new HashMap<>();

    PathSpellings(List<PathRule> rules, @Nullable Object versionStrategy) {
        // Spring does not say which segment holds the version, except to a resolver that is given a whole request.
        if (versionStrategy != null && field(versionStrategy, "versionResolvers") instanceof List<?> resolvers) {
            Object parser = Objects.requireNonNull(field(versionStrategy, "versionParser"));
            Method parse = ClassUtils.getInterfaceMethodIfPossible(
                    ClassUtils.getMethod(parser.getClass(), "parseVersion", String.class), parser.getClass());
            for (Object resolver : resolvers) {
                if (field(resolver, "pathSegmentIndex") instanceof Integer index) {
                    versionParsers.put(index, segment -> ReflectionUtils.invokeMethod(parse, parser, segment));
                }
            }
        }
        for (PathRule rule : rules) {
            List<String> segments = PathRule.segments(rule.pattern());
            for (int i = 0; i < segments.size(); i++) {
                for (Object value : PathRule.isLiteral(segments.get(i)) ? valuesOf(i, segments.get(i)) : List.of()) {
                    literals.computeIfAbsent(i, absent -> new HashMap<>())
                            .computeIfAbsent(value, absent -> new TreeSet<>())
                            .add(segments.get(i));
                }
            }
        }
    }

    List<PathContainer> of(List<PathContainer> paths) {
        if (literals.isEmpty()) {
            return paths;
        }
        List<PathContainer> all = new ArrayList<>(paths);
        literals.forEach((index, byValue) -> List.copyOf(all).forEach(path -> respell(path, index, byValue, all)));
        return all;
    }

    private void respell(PathContainer path, int index, Map<Object, Set<String>> byValue, List<PathContainer> all) {
        List<String> segments = new ArrayList<>();
        for (PathContainer.Element element : path.elements()) {
            if (element instanceof PathContainer.PathSegment segment) {
                segments.add(segment.valueToMatch());
            }
        }
        String sent = index < segments.size() ? segments.get(index) : "";
        Set<String> configured = new TreeSet<>();
        valuesOf(index, sent).forEach(value -> configured.addAll(byValue.getOrDefault(value, Set.of())));
        for (String literal : configured) {
            if (!literal.equals(sent)) {
                segments.set(index, literal);
                all.add(PathContainer.parsePath(
                        "/" + String.join("/", segments) + (path.value().endsWith("/") ? "/" : ""), DECODED));
            }
        }
    }

    /** The id and the version that the segment may stand for. Not every path has its version where others do. */
    private List<Object> valuesOf(int index, String segment) {
        List<Object> values = new ArrayList<>(2);
        if (PathIds.mayBeId(segment)) {
            values.add(PathIds.canonical(segment));
        }
        try {
            Optional.ofNullable(versionParsers.get(index))
                    .map(parser -> parser.apply(segment))
                    .ifPresent(values::add);
        } catch (RuntimeException noVersion) {
            // Most segments are only text.
        }
        return values;
    }

    private static @Nullable Object field(Object owner, String name) {
        DirectFieldAccessor fields = new DirectFieldAccessor(owner);
        return fields.isReadableProperty(name) ? fields.getPropertyValue(name) : null;
    }
}
