package dev.ratelimit.spring.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.jwk.source.ImmutableSecret;
import java.util.Map;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.security.oauth2.jose.jws.MacAlgorithm;
import org.springframework.security.oauth2.jwt.JwsHeader;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.jwt.JwtClaimsSet;
import org.springframework.security.oauth2.jwt.JwtEncoderParameters;
import org.springframework.security.oauth2.jwt.NimbusJwtEncoder;

/** JWTs that the tests sign themselves. */
public final class Tokens {
    public static final SecretKey KEY =
            new SecretKeySpec("thirty-two bytes, for tests only".getBytes(UTF_8), "HmacSHA256");

    private Tokens() {}

    /** The header that carries a token with these claims. */
    public static String[] bearer(String subject, Map<String, ?> claims) {
        JwtClaimsSet all = JwtClaimsSet.builder()
                .subject(subject)
                .claims(own -> own.putAll(claims))
                .build();
        Jwt token = new NimbusJwtEncoder(new ImmutableSecret<>(KEY))
                .encode(JwtEncoderParameters.from(
                        JwsHeader.with(MacAlgorithm.HS256).build(), all));
        return new String[] {"Authorization", "Bearer " + token.getTokenValue()};
    }
}
