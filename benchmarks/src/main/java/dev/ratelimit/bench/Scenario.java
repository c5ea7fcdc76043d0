package dev.ratelimit.bench;

import java.util.List;
import java.util.Locale;

/** The traffic on which the contenders are compared. Every rate is whole tokens a second, as Gateway needs. */
enum Scenario {
    SPREAD("Spread: 100,000 callers, admitted", new Tier("per-key", "3600/h", 100_000)),
    TIERS(
            "Tiers: key + address + global",
            new Tier("per-key", "3600/h", 100_000),
            new Tier(Tier.BY_ADDRESS, "36000/h", 10_000),
            new Tier(Tier.GLOBAL, "10_000_000/s", 1)),
    HOT("Hot: one key, admitted", new Tier("per-key", "10_000_000/s", 1)),
    FLOOD("Flood: 100 callers over their limit", new Tier("per-key", "60/min", 100));

    final String title;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    final List<Tier> tiers;

    Scenario(String title, Tier... tiers) {
        this.title = title;
        this.tiers = List.of(tiers);
    }

    /** Where the benchmark's server applies this scenario's limits. */
    String path() {
        return "/" + name().toLowerCase(Locale.ROOT) + "/messages";
    }

    String shortTitle() {
        return title.substring(0, title.indexOf(':'));
    }
}
