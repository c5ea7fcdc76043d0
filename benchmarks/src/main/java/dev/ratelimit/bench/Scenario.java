package dev.ratelimit.bench;

import java.util.List;
import java.util.Locale;

/** The traffic on which the contenders are compared. */
enum Scenario {
    SPREAD("Spread: 100,000 callers, admitted", new Tier("per-key", "3600/h", 100_000)),
    TIERS(
            "Tiers: key + address + global",
            new Tier("per-key", "3600/h", 100_000),
            new Tier(Tier.BY_ADDRESS, "36000/h", 10_000),
            new Tier(Tier.GLOBAL, "100_000_000/s", 1)),
    HOT("Hot: one key, admitted", new Tier("per-key", "100_000_000/s", 1)),
    FLOOD("Flood: 100 callers over their limit", new Tier("per-key", "60/min", 100)),
    /** The address comes first, so that a peer refuses without looking at the key. */
    INVENTED(
            "Invented keys: a flood from 100 addresses",
            new Tier(Tier.BY_ADDRESS, "60/min", 100),
            new Tier(Tier.INVENTED, "3600/h", 0)),
    README(
            "The README's policies: key + user + address",
            new Tier("per-key", "20/s", 100_000),
            new Tier(Tier.BY_USER, "1_000_000/month", 100_000),
            new Tier(Tier.BY_ADDRESS, "6000/min", 10_000));

    final String title;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    final List<Tier> tiers;

    Scenario(String title, Tier... tiers) {
        this.title = title;
        this.tiers = List.of(tiers);
    }

    boolean isFlood() {
        return this == FLOOD || this == INVENTED;
    }

    /** Where the benchmark's server applies this scenario's limits. */
    String path() {
        return "/" + name().toLowerCase(Locale.ROOT) + "/messages";
    }

    /** The name of a tier's policy on the benchmark's server. */
    String policyName(Tier tier) {
        return name().toLowerCase(Locale.ROOT) + "-" + tier.name();
    }

    String shortTitle() {
        return title.substring(0, title.indexOf(':'));
    }
}
