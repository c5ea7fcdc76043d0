package dev.ratelimit.spring.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WaitingRoomTest {
    private static final Policy EXPORTS = Policy.of("exports", "1/s");
    private static final Policy LOGINS = Policy.of("logins", "1/s");

    private final WaitingRoom room = new WaitingRoom(4);
    private final List<String> evicted = new ArrayList<>();

    private boolean enters(Policy policy, String caller, boolean forHolds) {
        return room.enter(policy, Caller.of(caller), forHolds, () -> evicted.add(caller)) != null;
    }

    @Test
    void aPolicyThatFillsTheRoomYieldsToAnotherUntilTheyAreLevel() {
        assertThat(Stream.of("a", "a", "a", "b", "b", "c").map(caller -> enters(EXPORTS, caller, false)))
                .containsExactly(true, true, false, true, true, false);
        assertThat(Stream.of("x", "y", "z").map(caller -> enters(LOGINS, caller, false)))
                .containsExactly(true, true, false);
        assertThat(evicted).containsExactly("b", "b");
    }

    @Test
    void aWaitForHoldsBorrowsFreePlacesUntilOthersNeedThem() {
        assertThat(Stream.of("a", "a", "a", "a", "a", "b", "c", "d").map(caller -> enters(LOGINS, caller, true)))
                .containsExactly(true, true, true, true, false, true, true, false);
        assertThat(evicted).containsExactly("a", "a");
    }
}
