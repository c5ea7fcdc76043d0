package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.text.Names;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Whose budget a policy keeps, such as {@code api-key} or {@code user+path:project}. */
public final class Key {
    public static final Key USER = new Key(List.of(new Part(Kind.USER, "")));
    public static final Key GLOBAL = new Key(List.of(new Part(Kind.GLOBAL, "")));

    /** Longer values are cut here, which can merge callers but never makes a new one. */
    public static final int MAX_LENGTH = 8192;

    private static final Pattern DOTTED_I = Pattern.compile("i\\u0307+");
    private static final Pattern HEADER_NAME = Pattern.compile("[\\w!#$%&'*.^`|~-]+");

    public enum Kind {
        API_KEY,
        USER,
        IP,
        GLOBAL,
        HEADER,
        PARAM,
        PATH,
        BEAN,
        CLAIM,
        /** An expression over a method's arguments, which only an annotation can give. */
        ARGUMENT;

        boolean isNamed() {
            return compareTo(HEADER) >= 0;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    public record Part(Kind kind, String name) {
        @Override
        public String toString() {
            return kind == Kind.ARGUMENT ? name : kind.isNamed() ? kind + ":" + name : kind.toString();
        }
    }

    private final List<Part> parts;
    private final @Nullable Part planFrom;

    private Key(List<Part> parts) {
        this(parts, null);
    }

    private Key(List<Part> parts, @Nullable Part planFrom) {
        this.parts = parts;
        this.planFrom = planFrom;
    }

    /** Reads a key, or throws {@link IllegalArgumentException} with the remedy. */
    public static Key parse(String text) {
        Key key = new Key(Arrays.stream(text.split("\\+", -1))
                .map(part -> parsePart(part, text))
                .distinct()
                .toList());
        if (key.has(Kind.GLOBAL) && key.parts.size() > 1) {
            throw new IllegalArgumentException(Names.quote(text) + " joins global to another key; remove global");
        }
        return key;
    }

    /** This key with its callers' plan taken from a claim. Throws {@link IllegalArgumentException} with the remedy. */
    public Key withPlanFrom(String text) {
        if (!text.strip().matches("(?i)claim\\s*:\\s*[^\\s,+][^,+]*")) {
            throw new IllegalArgumentException(Names.quote(text) + " cannot give a plan; write claim:<name>");
        }
        if (has(Kind.GLOBAL)) {
            throw new IllegalArgumentException("a global policy has no callers, and so no plans; remove it");
        }
        return new Key(parts, parsePart(text, text));
    }

    /** The claim that gives the plan, or null if roles and resolvers do. */
    public @Nullable Part planFrom() {
        return planFrom;
    }

    /** Whether a {@link KeySource} is being asked for the plan. A key may name the same claim as one of its parts. */
    @SuppressWarnings("ReferenceEquality")
    public boolean isPlanFrom(Part part) {
        return part == planFrom;
    }

    boolean readsClaims() {
        return planFrom != null || has(Kind.CLAIM);
    }

    /** The key that an expression gives in place of this one. The plan comes from where it did. */
    Key replacedBy(String expression) {
        return new Key(List.of(new Part(Kind.ARGUMENT, expression)), planFrom);
    }

    /** Returns the name of a request header, or throws {@link IllegalArgumentException} if it could not be one. */
    public static String headerName(String text) {
        if (!HEADER_NAME.matcher(text.strip()).matches()) {
            throw new IllegalArgumentException(
                    Names.quote(text) + " is not a header's name; write the name alone, such as X-Tenant");
        }
        return text.strip();
    }

    /** The caller that a value names, or null if it is missing or blank. */
    public static @Nullable Caller named(@Nullable String value, @Nullable String plan) {
        String id = value == null ? "" : value.strip();
        return id.isEmpty() ? null : Caller.of(id.length() > MAX_LENGTH ? id.substring(0, MAX_LENGTH) : id, plan);
    }

    /** Reads the API key from a request's headers. In {@code Authorization}, it is what follows the scheme. */
    public static @Nullable String apiKey(String header, Function<String, @Nullable String> headers) {
        String value = headers.apply(header);
        if (value == null || !header.equalsIgnoreCase("Authorization")) {
            return value;
        }
        String credentials = value.strip().replace('\t', ' ');
        return credentials.equalsIgnoreCase("Bearer") || credentials.equalsIgnoreCase("Basic")
                ? null
                : credentials.substring(credentials.indexOf(' ') + 1);
    }

    /** Makes the policy tell callers apart as this key does, also for ids that come through the Java API. */
    public Policy.Builder applyTo(Policy.Builder policy, UnaryOperator<String> addresses) {
        if (has(Kind.GLOBAL)) {
            return policy.global();
        }
        return has(Kind.IP) || has(Kind.PARAM) || has(Kind.PATH)
                ? policy.callerIds(id -> canonical(id, addresses))
                : policy;
    }

    /** Whether a request with this key could be on the plan. */
    public boolean canBeOn(String plan) {
        boolean canBeMissing = parts.stream().anyMatch(part -> part.kind != Kind.IP && part.kind != Kind.GLOBAL);
        return has(Kind.USER)
                || readsClaims()
                || has(Kind.BEAN)
                || (canBeMissing && Names.canonical(plan).equals(Caller.ANONYMOUS));
    }

    public List<Part> parts() {
        return parts;
    }

    public boolean has(Kind kind) {
        for (int i = 0; i < parts.size(); i++) {
            if (parts.get(i).kind == kind) {
                return true;
            }
        }
        return false;
    }

    public List<String> names(Kind kind) {
        return parts.stream().filter(part -> part.kind == kind).map(Part::name).toList();
    }

    private String canonical(String id, UnaryOperator<String> addresses) {
        if (parts.size() == 1) {
            return canonical(parts.get(0), id, addresses);
        }
        String[] values = id.split("\\+", parts.size());
        for (int i = 0; i < values.length; i++) {
            values[i] = canonical(parts.get(i), values[i], addresses);
        }
        return String.join("+", values);
    }

    private static String canonical(Part part, String value, UnaryOperator<String> addresses) {
        return switch (part.kind) {
            case IP -> addresses.apply(value);
            case PARAM -> fold(value.strip());
            case PATH -> {
                // In a joined id, a number's plus sign comes escaped.
                String spelt = value.replace("%2b", "+");
                String id = PathIds.canonical(spelt);
                yield id.equals(spelt) ? value : id;
            }
            default -> value;
        };
    }

    /**
     * Makes one name of all that a login which ignores case could take for the same. Comparing character by character,
     * as {@code equalsIgnoreCase} does, equates İ, ı and i. Converting whole strings equates ß and ss, and gives İ a
     * combining dot.
     */
    public static String fold(String text) {
        StringBuilder folded = new StringBuilder(text.length());
        text.codePoints().forEach(c -> folded.appendCodePoint(Character.toLowerCase(Character.toUpperCase(c))));
        return DOTTED_I.matcher(folded.toString().toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT))
                .replaceAll("i");
    }

    private static Part parsePart(String part, String whole) {
        String[] kindAndName = part.split(":", 2);
        String name = kindAndName.length == 2 ? kindAndName[1].strip() : "";
        for (Kind kind : Kind.values()) {
            if (Names.canonical(kind.name()).equals(Names.canonical(kindAndName[0].strip()))
                    && kind != Kind.ARGUMENT
                    && kind.isNamed() == !name.isEmpty()
                    && !name.contains(",")) {
                return new Part(kind, kind == Kind.HEADER ? headerName(name) : name);
            }
        }
        throw new IllegalArgumentException(Names.quote(whole) + " is not a key; write api-key, user, ip, global,"
                + " header:<name>, param:<name>, path:<variable>, claim:<name> or bean:<name>, or join several with +");
    }

    @Override
    public String toString() {
        return parts.stream().map(Part::toString).collect(Collectors.joining("+"));
    }
}
