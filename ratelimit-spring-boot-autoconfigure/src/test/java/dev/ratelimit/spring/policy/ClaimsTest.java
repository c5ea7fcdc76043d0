package dev.ratelimit.spring.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.oauth2.core.DefaultOAuth2AuthenticatedPrincipal;
import org.springframework.security.oauth2.core.oidc.OidcIdToken;
import org.springframework.security.oauth2.core.oidc.user.DefaultOidcUser;
import org.springframework.security.oauth2.jwt.Jwt;

class ClaimsTest {
    private static final Map<String, Object> CLAIMS = Map.of("sub", "ann", "tenant", "acme");
    private static final KeyedPolicy POLICY =
            new KeyedPolicy(Policy.of("api", "1/s"), Key.parse("claim:tenant"), true, Statuses.NONE, true);

    @Test
    void everyKindOfTokenGivesItsClaims() {
        Jwt jwt = new Jwt("token", null, null, Map.of("alg", "none"), CLAIMS);

        assertThat(callerOf(new DefaultOidcUser(List.of(), new OidcIdToken("token", null, null, CLAIMS)), ""))
                .isEqualTo(Caller.of("acme"));
        assertThat(callerOf(new DefaultOAuth2AuthenticatedPrincipal(CLAIMS, List.of()), ""))
                .isEqualTo(Caller.of("acme"));
        assertThat(callerOf("a principal of the application's own", jwt)).isEqualTo(Caller.of("acme"));
        assertThat(callerOf("ann", "password")).isNull();
    }

    private static Caller callerOf(Object principal, Object credentials) {
        return Claims.callerOf(
                new TestingAuthenticationToken(principal, credentials),
                POLICY.key().parts().get(0),
                POLICY,
                role -> false);
    }
}
