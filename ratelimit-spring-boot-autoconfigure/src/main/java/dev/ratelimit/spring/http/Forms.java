package dev.ratelimit.spring.http;

import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.text.Names;
import java.net.URLDecoder;
import java.nio.charset.Charset;
import org.springframework.http.HttpStatus;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ResponseStatusException;

/** How the limiter reads a form's fields, and how much of a body it takes. */
public final class Forms {
    public static final String UNREADABLE_BODY = "The body is too large, is cut short, or names an unknown charset.";
    public static final int MAX_PART_BYTES = 4 * Key.MAX_LENGTH;

    private static final int MAX_FIELDS = 10_000;

    private Forms() {}

    public static boolean hasTooManyFields(String form) {
        return StringUtils.countOccurrencesOf(form, "&") >= MAX_FIELDS;
    }

    public static ResponseStatusException partTooLong(String name) {
        return new ResponseStatusException(HttpStatus.BAD_REQUEST, "The part " + Names.quote(name) + " is too long");
    }

    public static MultiValueMap<String, String> decode(String text, Charset charset) {
        MultiValueMap<String, String> decoded = new LinkedMultiValueMap<>();
        for (String pair : StringUtils.tokenizeToStringArray(text, "&", false, true)) {
            String[] nameAndValue = pair.split("=", 2);
            try {
                decoded.add(
                        URLDecoder.decode(nameAndValue[0], charset),
                        nameAndValue.length == 1 ? "" : URLDecoder.decode(nameAndValue[1], charset));
            } catch (IllegalArgumentException brokenEscape) {
                // No parameter, as on a server that lets it pass.
            }
        }
        return decoded;
    }
}
