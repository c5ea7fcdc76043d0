package dev.ratelimit.redis.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.Algorithm;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Lua script from this package's resources. */
public final class Script {
    public static final Script DECIDE = new Script(Stream.of(
                    Stream.of("prelude"),
                    Arrays.stream(Algorithm.values()).map(Algorithm::toString),
                    Stream.of("ban", "holds", "decide"))
            .flatMap(names -> names)
            .toArray(String[]::new));
    public static final Script PROBE = new Script("probe");
    public static final Script INSTANCES = new Script("instances");
    public static final Script POLICY_USERS = new Script("policy-users");
    public static final Script OVERRIDES = new Script("overrides");
    public static final Script CANARY = new Script("canary");
    public static final Script SETTINGS = new Script("settings");
    public static final Script PAGES = new Script("pages");
    public static final Script SCAN = new Script("scan");
    public static final Script DELETE = new Script("delete");

    private final byte[] source;
    private final String sha1;

    private Script(String... files) {
        source = Arrays.stream(files)
                .map(Script::read)
                .collect(Collectors.joining())
                .getBytes(UTF_8);
        try {
            sha1 = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-1").digest(source));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    public byte[] source() {
        return source;
    }

    public String sha1() {
        return sha1;
    }

    /** The argument of the scripts that take text: each field ends in NUL. */
    public static byte[] textArgument(Object... fields) {
        return Arrays.stream(fields)
                .map(field -> field.toString().replace('\0', ' ') + '\0')
                .collect(Collectors.joining())
                .getBytes(UTF_8);
    }

    public static List<String> textReply(byte[] reply) {
        return List.of(new String(reply, UTF_8).split("\0", -1));
    }

    private static String read(String name) {
        try (InputStream in = Objects.requireNonNull(Script.class.getResourceAsStream(name + ".lua"), name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
