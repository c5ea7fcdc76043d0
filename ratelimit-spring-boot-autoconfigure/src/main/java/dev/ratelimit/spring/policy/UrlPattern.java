package dev.ratelimit.spring.policy;

import dev.ratelimit.text.Names;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.AntPathMatcher;
import org.springframework.util.PatternMatchUtils;
import org.springframework.util.StringUtils;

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

    /** Null for any port. */
    private final @Nullable Integer port;

    private final String path;

    /** The path's segments before the first wildcard. They settle most calls, at a fraction of the matcher's cost. */
    private final String prefix;

    private final boolean takesAllUnderPrefix;

    /** Throws {@link IllegalArgumentException} with the remedy if the text is no pattern. */
    public UrlPattern(String text) {
        this.text = text.strip();
        Matcher parts = SYNTAX.matcher(this.text);
        if (!parts.matches()) {
            throw new IllegalArgumentException(Names.quote(text)
                    + " is not a URL pattern; write one such as https://api.partner.example/**, without a query");
        }
        method = parts.group("method");
        scheme = parts.group("scheme").toLowerCase(Locale.ROOT);
        host = parts.group("host").toLowerCase(Locale.ROOT);
        port = "*".equals(parts.group("port")) ? null : effectivePort(portIn(parts));
        path = Objects.requireNonNullElse(parts.group("path"), "/**").replaceAll("/+", "/");
        prefix = path.replaceFirst("/[^/]*[*{].*|/$", "");
        takesAllUnderPrefix = path.equals(prefix + "/**");
    }

    public boolean matches(String calledMethod, URI url) {
        return scheme.equalsIgnoreCase(url.getScheme())
                && (method == null || method.equalsIgnoreCase(calledMethod))
                && matchesAuthority(url)
                && matchesPath(pathOf(url));
    }

    public boolean hasVariable(String name) {
        return path.contains("{" + name + "}") || path.contains("{" + name + ":");
    }

    /** A path variable's decoded value in a URL that {@link #matches}. */
    public @Nullable String variable(String name, URI url) {
        String encoded = PATHS.extractUriTemplateVariables(path, pathOf(url)).get(name);
        return encoded == null ? null : StringUtils.uriDecode(encoded, StandardCharsets.UTF_8);
    }

    private boolean matchesAuthority(URI url) {
        if (url.getHost() != null) {
            return matchesAuthority(url.getHost(), url.getPort());
        }
        Matcher called = CALLED.matcher(Objects.requireNonNullElse(url.getRawAuthority(), ""));
        return called.matches() && matchesAuthority(called.group("host"), portIn(called));
    }

    private boolean matchesAuthority(String calledHost, int calledPort) {
        return (port == null || port == effectivePort(calledPort))
                && (host.equals(calledHost)
                        || PatternMatchUtils.simpleMatch(
                                host,
                                StringUtils.trimTrailingCharacter(calledHost, '.')
                                        .toLowerCase(Locale.ROOT)));
    }

    private boolean matchesPath(String called) {
        if (!called.startsWith(prefix)
                || (called.length() > prefix.length() && called.charAt(prefix.length()) != '/')) {
            // The matcher, like many servers, takes several slashes for one.
            return called.contains("//") && PATHS.match(path, called);
        }
        return takesAllUnderPrefix || path.equals(called) || PATHS.match(path, called);
    }

    /** As {@link URI#getPort}, which gives -1 if none is written. */
    private static int portIn(Matcher authority) {
        String digits = authority.group("port");
        return digits == null || digits.equals("*") ? -1 : Integer.parseInt(digits);
    }

    private int effectivePort(int written) {
        return written >= 0 ? written : scheme.equals("https") ? 443 : 80;
    }

    private static String pathOf(URI url) {
        return url.getRawPath().isEmpty() ? "/" : url.getRawPath();
    }

    @Override
    public String toString() {
        return text;
    }
}
