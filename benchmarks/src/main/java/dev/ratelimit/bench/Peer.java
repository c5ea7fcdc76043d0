package dev.ratelimit.bench;

import java.util.List;

/** No peer can decide several keys at once, so each asks about one tier after another. */
abstract class Peer implements Contender {
    final List<Tier> tiers;

    Peer(List<Tier> tiers) {
        this.tiers = tiers;
    }

    abstract Verdict decide(int tier, String caller);

    @Override
    public final Verdict decide(String[] callers) {
        Verdict tightest = decide(0, callers[0]);
        for (int tier = 1; tier < callers.length && tightest.allowed(); tier++) {
            Verdict verdict = decide(tier, callers[tier]);
            tightest = !verdict.allowed() || verdict.remaining() < tightest.remaining() ? verdict : tightest;
        }
        return tightest;
    }

    final String key(int tier, String caller) {
        return tiers.get(tier).name() + tiers.get(tier).limit().tokens() + ":" + caller;
    }
}
