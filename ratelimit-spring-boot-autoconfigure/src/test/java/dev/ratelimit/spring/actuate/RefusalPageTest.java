package dev.ratelimit.spring.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RefusalPageTest {
    private String stored = "";
    private RefusalPage gathered = new RefusalPage();

    @Test
    void aMillionInventedCallersDisplaceNobodyAndAreAllCounted() {
        refuse("early", "api", "GET /a");
        for (int i = 1; i <= 1_000_000; i++) {
            refuse("invented-" + i / 2, "api", "GET /a");
            if (i > 300_000 && i % 100 == 0) {
                refuse("late-but-heavy", "api", "GET /a");
            }
            if (i == 750_000) {
                refuse("on-another-route", "api", "GET /b");
                refuse("on-another-policy", "login", "GET /a");
            }
            if (i % 100_000 == 0) {
                store();
            }
        }

        assertThat(stored.length()).isBetween(RefusalPage.MAX_BYTES * 8 / 10, RefusalPage.MAX_BYTES);
        assertThat(rows())
                .extracting(RefusalPage.Row::fingerprint)
                .contains("early", "late-but-heavy", "on-another-route", "on-another-policy");
        assertThat(rows().stream().mapToLong(RefusalPage.Row::count).sum()).isEqualTo(1_000_000 + 7_000 + 3);
    }

    @Test
    void oneCallerOnEveryRouteTakesNineRows() {
        IntStream.range(0, 5000).forEach(i -> refuse("noisy", "api", "GET /" + i % 1000));
        refuse("quiet", "api", "GET /999");
        store();

        assertThat(rows())
                .hasSize(10)
                .last()
                .extracting(row -> row.cause().route())
                .isEqualTo("GET /999");
        assertThat(rows().stream().mapToLong(RefusalPage.Row::count).sum()).isEqualTo(5001);
    }

    @Test
    void aPageKeepsItsSizeAndItsFirstRowsWhateverTheCauses() {
        IntStream.range(0, 3000)
                .forEach(i -> refuse("caller-" + i, "policy-é" + i % 1000, "GET /" + "x".repeat(100) + i));
        store();

        assertThat(stored.getBytes(UTF_8).length).isBetween(RefusalPage.MAX_BYTES / 2, RefusalPage.MAX_BYTES);
        assertThat(rows().get(0).fingerprint()).isEqualTo("caller-0");
    }

    @Test
    void aNameCannotForgeARow() {
        refuse("ann", "api", "GET /a\n\tforged\t0\t9\t0\t0");
        store();

        assertThat(rows())
                .singleElement()
                .extracting(row -> row.cause().route())
                .isEqualTo("GET /a  forged 0 9 0 0");
    }

    private void refuse(String fingerprint, String policy, String route) {
        gathered.add(
                new RefusalPage.Row(
                        new RefusalPage.Cause(policy, "1/s", route, "rate_limited", false, "", ""),
                        fingerprint,
                        0,
                        1,
                        30,
                        "host",
                        0,
                        ""),
                () -> "");
    }

    private void store() {
        stored = gathered.addTo(stored);
        gathered = new RefusalPage();
    }

    private List<RefusalPage.Row> rows() {
        return RefusalPage.parse(stored);
    }
}
