package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.Browser;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The landing page and Swagger UI in a browser. */
@Tag("slow")
class SamplePagesTest {
    private static RunningSample sample;
    private static Browser browser;

    @BeforeAll
    static void start(@TempDir Path scratch) throws IOException {
        sample = new RunningSample();
        browser = new Browser(scratch);
        browser.call("Network.enable", "{}");
    }

    @AfterAll
    static void stop() {
        browser.close();
        sample.close();
    }

    @BeforeEach
    void openTheLandingPage() {
        sample.clock.advance(Duration.ofDays(2));
        network(false, 0);
        browser.open(sample.url("/"));
    }

    @Test
    void aBurstOverASlowLinkOutrunsTheRefillWhileItsButtonLooksBusyAndKeepsTheFocus() {
        network(false, 220);
        browser.run("($('#burst').focus(), $('#burst').click(), $('#one').click())");

        assertThat(browser.run("getComputedStyle($('#one')).opacity")).isEqualTo("0.45");
        browser.await("$('#burst').ariaDisabled === 'false'");
        assertThat(browser.text("#score")).isEqualTo("60 admitted, 15 refused");
        assertThat(browser.text("#response")).contains("HTTP 429", "Retry-After: ");
        assertThat(browser.run("document.activeElement.id")).isEqualTo("burst");
        // The sample's clock stands still. On a real one, a burst that took 15 s would gain the 15 tokens that it
        // lacks.
        String millis = browser.run("""
                (all => Math.max(...all.map(it => it.responseEnd)) - all[0].startTime)(
                    performance.getEntriesByType('resource'))""");
        assertThat(Double.parseDouble(millis)).isBetween(220.0, 12_000.0);
        browser.await("$('#left').textContent === '2'");
    }

    @Test
    void aFailedRequestReplacesTheLastSuccess() {
        browser.run("$('#one').click()");
        browser.awaitText("#response", "HTTP 200");

        network(true, 0);
        browser.run("$('#one').click()");

        browser.awaitText("#score", "0 admitted, 0 refused, 1 failed");
        assertThat(browser.text("#response")).contains("did not answer").doesNotContain("200");
        browser.awaitText("#left", "?");
    }

    @Test
    void aKeyThatNoHeaderCanHoldIsExplained() {
        browser.run("($('#key').value = 'キー', $('#one').click())");

        assertThat(browser.text("#score")).contains("use only ASCII");
    }

    @Test
    void swaggerUiFitsAPhoneAndItsHeadersCanBeReadInTheDark() {
        browser.call("Emulation.setEmulatedMedia", "{'features':[{'name':'prefers-color-scheme','value':'dark'}]}");
        browser.call(
                "Emulation.setDeviceMetricsOverride", "{'width':390,'height':800,'deviceScaleFactor':1,'mobile':true}");
        browser.open(sample.url("/swagger-ui.html"));
        browser.await("$('[data-path=\"/login\"]') !== null");
        browser.run("$('[data-path=\"/login\"]').click()");

        browser.awaitText("table.headers", "RateLimit-Limit");
        assertThat(browser.run("document.documentElement.clientWidth")).isEqualTo("390");
        assertThat(browser.run("getComputedStyle($('table.headers td')).color")).isEqualTo("rgb(228, 230, 230)");
        assertThat(browser.text(".opblock-description"))
                .containsSubsequence("5/15m", "banned for 30m", "6000/min", "20000/s");
    }

    private static void network(boolean offline, int latencyMillis) {
        browser.call(
                "Network.emulateNetworkConditions",
                "{'offline':%s,'latency':%s,'downloadThroughput':-1,'uploadThroughput':-1}"
                        .formatted(offline, latencyMillis));
    }
}
