package dev.ratelimit.spring.http;

import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.text.Names;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.util.UriUtils;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/**
 * The requests that {@code [METHOD ]pattern} names.
 *
 * @param methods none for all methods; HEAD is among them if GET is
 */
record PathRule(Set<String> methods, PathPattern pattern) {
    static final Set<String> METHODS =
            Arrays.stream(RequestMethod.values()).map(Enum::name).collect(Collectors.toUnmodifiableSet());

    private static final Pattern VARIABLE = Pattern.compile("\\{\\*?([^:}/]+)[^/]*?}(?![^{/]*})");
    private static final Pattern REGEX = Pattern.compile("[\\^\\\\|\\[]|(?<!\\*)\\.\\*|\\.\\+|\\$$");
    private static final Pattern NOT_A_PATH = Pattern.compile("://|\\?.*=|/:|[#;]|[\\s\\p{Z}]|%\\p{XDigit}{2}");
    private static final Pattern COMMA_OUTSIDE_BRACES = Pattern.compile(",(?![^{/]*})");
    private static final Pattern SPACE = Pattern.compile("[\\s\\p{Z}]+");

    static PathRule of(Collection<String> methods, PathPattern pattern) {
        Set<String> all = new TreeSet<>(methods);
        if (all.contains("GET")) {
            all.add("HEAD");
        }
        return new PathRule(Set.copyOf(all), pattern);
    }

    /** Reads a list that Spring may have split at any comma, also in {@code GET,POST /a} or <code>\d{1,3}</code>. */
    static List<PathRule> parseAll(String property, List<String> texts, PathPatternParser parser) {
        List<PathRule> rules = new ArrayList<>();
        List<String> methods = new ArrayList<>();
        for (String text : COMMA_OUTSIDE_BRACES.split(String.join(",", texts), -1)) {
            String[] words = SPACE.matcher(text).replaceAll(" ").strip().split(" ", 2);
            boolean hasMethod = METHODS.contains(words[0].toUpperCase(Locale.ROOT));
            if (hasMethod) {
                methods.add(words[0].toUpperCase(Locale.ROOT));
            }
            String pattern = hasMethod ? (words.length == 2 ? words[1] : "") : String.join(" ", words);
            if (!pattern.isEmpty()) {
                rules.add(of(methods, InvalidSettingException.reading(property, () -> parse(pattern, parser))));
                methods.clear();
            }
        }
        if (!methods.isEmpty()) {
            throw new InvalidSettingException(
                    property, "'" + methods.get(0) + "' has no path; write " + methods.get(0) + " /** for all paths");
        }
        return rules;
    }

    boolean allows(String method) {
        return methods.isEmpty() || methods.contains(method);
    }

    List<String> variables() {
        return VARIABLE.matcher(pattern.getPatternString())
                .results()
                .map(variable -> variable.group(1))
                .toList();
    }

    /** A path that stands for the pattern's paths. */
    static String sample(String pattern) {
        String path = VARIABLE.matcher(pattern).replaceAll("0").replaceAll("\\*+|\\?", "0");
        return UriUtils.encodePath(path, StandardCharsets.UTF_8);
    }

    static List<String> segments(PathPattern pattern) {
        return List.of(StringUtils.tokenizeToStringArray(pattern.getPatternString(), "/", false, true));
    }

    static boolean isLiteral(String segment) {
        return segment.chars().noneMatch(c -> c == '*' || c == '?' || c == '{');
    }

    static boolean isAnyDepth(String segment) {
        return segment.equals("**") || segment.startsWith("{*");
    }

    /** False only if no request can match both. */
    boolean mayOverlap(PathRule other) {
        if (!methods.isEmpty() && methods.stream().noneMatch(other::allows)) {
            return false;
        }
        List<String> ours = segments(pattern);
        List<String> theirs = segments(other.pattern);
        for (int i = 0; i < Math.max(ours.size(), theirs.size()); i++) {
            String one = i < ours.size() ? ours.get(i) : "";
            String another = i < theirs.size() ? theirs.get(i) : "";
            if (isAnyDepth(one) || isAnyDepth(another)) {
                return true;
            }
            if (isLiteral(one) && isLiteral(another) && !one.equalsIgnoreCase(another)) {
                return false;
            }
        }
        return true;
    }

    private static PathPattern parse(String text, PathPatternParser parser) {
        String outsideVariables = VARIABLE.matcher(text).replaceAll("_");
        String fault = REGEX.matcher(outsideVariables).find()
                ? " looks like a regular expression"
                : NOT_A_PATH.matcher(outsideVariables).find() ? " is not an HTTP method and a path" : null;
        if (fault != null) {
            throw new IllegalArgumentException(Names.quote(text) + fault
                    + "; write it like a controller's mapping, such as /api/**, POST /login or /items/{id}");
        }
        try {
            return parser.parse(parser.initFullPathPattern(text));
        } catch (PatternParseException e) {
            throw new IllegalArgumentException(Names.quote(text) + " is not a path pattern: " + e.getMessage(), e);
        }
    }

    @Override
    public String toString() {
        String named = methods.stream()
                .filter(method -> !method.equals("HEAD") || !methods.contains("GET"))
                .sorted()
                .collect(Collectors.joining(","));
        String path = pattern.getPatternString().isEmpty() ? "/" : pattern.getPatternString();
        return named.isEmpty() ? path : named + " " + path;
    }
}
