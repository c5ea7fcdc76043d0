package dev.ratelimit.spring.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.URI;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UrlPatternTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            https://a.example/**       | https://a.example                    | true
            https://a.example          | HTTPS://u:p@A.Example.:443/v1?x=1    | true
            https://a.example/**       | https://a.example:8443/              | false
            https://a.example:*/**     | https://a.example:8443/              | true
            https://a.example/**       | http://a.example/                    | false
            https://a.example/**       | https://a.example.other.example/     | false
            https://*.a.example/**     | https://eu.api.a.example/x           | true
            https://*.a.example/**     | https://other.example/?x=.a.example/ | false
            https://a.example/v1/*     | https://a.example/v1/x/y             | false
            https://a.example/v1/**    | https://a.example/v1                 | true
            https://a.example/v1/**    | https://a.example/v10/x              | false
            https://a.example/v1/**    | https://a.example//v1//x             | true
            https://a.example//v1/x    | https://a.example/v1/x               | true
            https://a.example/v1/x     | https://a.example/v1/x/y             | false
            https://a.example/v1/      | https://a.example/v1/                | true
            https://a.example/         | https://a.example/v1                 | false
            https://a.example/v*/x     | https://a.example/v2/x               | true
            https://a.example/v1/{id}  | https://a.example/v1/7               | true
            https://a.example/**/x     | https://a.example/v1/y               | false
            HTTPS://a.example:443      | https://a.example/x                  | true
            http://my_api/**           | http://my_api:8080/x                 | false
            http://my_api:8080/**      | http://my_api:8080/x                 | true
            http://[::1]:8080/**       | http://[::1]:8080/x                  | true
            POST https://a.example/**  | https://a.example/                   | false
            https://a.example/**       | /relative                            | false
            """)
    void matchesEachPartAlone(String pattern, URI url, boolean matches) {
        assertThat(new UrlPattern(pattern).matches("GET", url)).isEqualTo(matches);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/v1/**", "a.example/**", "https://a.example/x?y=1", "ftp://a.example", "https://"})
    void namesTheRemedyForWhatIsNoPattern(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new UrlPattern(text))
                .withMessageContaining("https://api.partner.example/**");
    }
}
