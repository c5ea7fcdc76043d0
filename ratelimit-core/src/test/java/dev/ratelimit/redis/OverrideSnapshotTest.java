package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.store.StoredOverride;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class OverrideSnapshotTest {
    /** Copies are taken at random points of one history, in which overrides are set, removed and lapse. */
    @Test
    void copiesOfAnyAgeMergeInAnyOrderToTheLatestState() {
        for (int seed = 0; seed < 20; seed++) {
            Random random = new Random(seed);
            OverrideSnapshot live = new OverrideSnapshot();
            Map<String, StoredOverride> expected = new HashMap<>();
            List<OverrideSnapshot> copies = new ArrayList<>(List.of(live));
            Instant now = Instant.parse("2030-01-01T00:00:00Z");
            for (int step = 0; step < 1000; step++) {
                now = now.plusMillis(random.nextInt(2));
                String id = "api:" + random.nextInt(300);
                int action = random.nextInt(4);
                if (action == 0) {
                    live.remove(id, live.nextStamp(now));
                    expected.remove(id);
                } else {
                    Instant expiry = action == 1 ? Instant.EPOCH : null;
                    StoredOverride override = new StoredOverride(id, "step " + step, "", "tag", expiry);
                    live.put(override, live.nextStamp(now));
                    expected.put(id, expiry == null ? override : null);
                }
                live.tidy(now, "tag");
                if (random.nextInt(100) == 0) {
                    copies.add(live.mergedWith(new OverrideSnapshot()));
                }
            }
            expected.values().removeIf(override -> override == null);
            Collections.shuffle(copies, random);

            OverrideSnapshot merged = copies.stream().reduce(new OverrideSnapshot(), OverrideSnapshot::mergedWith);

            assertThat(merged.overrides().values())
                    .as("seed %s", seed)
                    .map(OverrideSnapshot.Stamped::override)
                    .containsExactlyInAnyOrderElementsOf(expected.values());
            assertThat(live.removals()).hasSize(OverrideSnapshot.KEPT_REMOVALS);
        }
    }
}
