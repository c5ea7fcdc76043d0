package dev.ratelimit.spring.policy;

import dev.ratelimit.text.Names;
import java.net.URI;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.AntPathMatcher;
import org.springframework.util.PatternMatchUtils;

/**
 * The outgoing calls that a policy limits, written {@code [METHOD ]scheme://host[:port][/path]}. Each part is matched
 * alone, so a host's wildcard never reaches into a path or a query.
 */
public final class UrlPattern {
    private static final String AUTHORITY = "(?<host>[\\w*.-]+?|\\[[\\p{XDigit}:.]+])\\.?(?::(?<port>\\d{1,5}|\\*))?";
    private static final Pattern SYNTAX =
            Pattern.compile("(?i)(?:(?<method>GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) +)?(?<scheme>https?)://"
                    + AUTHORITY + "(?<path>/[^\\s?#]*)?");

    /** {@code URI.getHost} is null for a name with an underscore, as containers have. */
    private static final Pattern CALLED = Pattern.compile("(?:.*@)?" + AUTHORITY);

    private static final AntPathMatcher PATHS = new AntPathMatcher();

    private final String text;
    private final @Nullable String method;
    private final String scheme;
    private final String host;
    private final String port;
    private final String path;

    /** Throws {@link IllegalArgumentException} with the remedy if the text is no pattern. */
    public UrlPattern(String text) {
        this.text = text.strip();
        Matcher parts = SYNTAX.matcher(this.text);
        if (!parts.matches()) {
            throw new IllegalArgumentException(Names.quote(text)
                    + " is not a URL pattern; write one such as https://api.partner.example/**, without a query");
        }
        method = parts.group("method");
        scheme = parts.group("scheme");
        host = parts.group("host").toLowerCase(Locale.ROOT);
        port = port(parts, scheme);
        path = Objects.requireNonNullElse(parts.group("path"), "/**");
    }

    public boolean matches(String calledMethod, URI url) {
        if (!scheme.equalsIgnoreCase(url.getScheme()) || (method != null && !method.equalsIgnoreCase(calledMethod))) {
            return false;
        }
        Matcher called = CALLED.matcher(Objects.requireNonNullElse(url.getRawAuthority(), ""));
        return called.matches()
                && PatternMatchUtils.simpleMatch(host, called.group("host").toLowerCase(Locale.ROOT))
                && (port.equals("*") || port.equals(port(called, scheme)))
                && PATHS.match(path, pathOf(url));
    }

    public boolean hasVariable(String name) {
        return path.contains("{" + name + "}") || path.contains("{" + name + ":");
    }

    /** The path variables of a URL that {@link #matches}. */
    public Map<String, String> variables(URI url) {
        return PATHS.extractUriTemplateVariables(path, pathOf(url));
    }

    private static String port(Matcher authority, String scheme) {
        return Objects.requireNonNullElse(authority.group("port"), scheme.equalsIgnoreCase("https") ? "443" : "80");
    }

    private static String pathOf(URI url) {
        return url.getRawPath().isEmpty() ? "/" : url.getRawPath();
    }

    @Override
    public String toString() {
        return text;
    }
}
