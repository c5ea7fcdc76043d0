package dev.ratelimit.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.DoubleSupplier;

/** Warms contenders up, and then times them in turn, so that a slow spell of the machine falls on all alike. */
final class Race implements AutoCloseable {
    static final int ROUNDS = 9;

    private static final int MAX_WARM_UPS = 90;
    private static final long QUIET_COMPILING_MILLIS = 200;

    private static final class Entrant {
        final String name;
        final Load load;
        final Verdicts verdicts;
        final List<Round> rounds = new ArrayList<>();
        final double[] redisMicros = new double[ROUNDS];

        Entrant(String name, Load load, Verdicts verdicts) {
            this.name = name;
            this.load = load;
            this.verdicts = verdicts;
        }

        /** Full load shows the compiler what is hot, but leaves it too little of two cores, so light load alternates with it. */
        void warmUp() throws Exception {
            for (int i = 0; i < MAX_WARM_UPS; i++) {
                long before = load.compilingMillis();
                Round light = load.run(Duration.ofSeconds(1), 2);
                Round full = load.run(Duration.ofSeconds(1));
                check(full.requests() + light.requests(), full.refused() + light.refused());
                if (load.compilingMillis() - before < QUIET_COMPILING_MILLIS) {
                    return;
                }
            }
            throw new IllegalStateException(name + " cannot be timed, since its JVM never stops compiling");
        }

        void check(long requests, long refused) {
            try {
                verdicts.check(requests, refused);
            } catch (IllegalStateException e) {
                throw new IllegalStateException(name + " gave wrong verdicts", e);
            }
        }
    }

    private final DoubleSupplier redisCpuSeconds;
    private final List<Entrant> entrants = new ArrayList<>();
    private final List<Contender> toClose = new ArrayList<>();

    Race(DoubleSupplier redisCpuSeconds) {
        this.redisCpuSeconds = redisCpuSeconds;
    }

    <C extends Contender> C closing(C contender) {
        toClose.add(contender);
        return contender;
    }

    /** Enters a load that must all be admitted. */
    void enter(String name, Load load) {
        enter(name, load, Verdicts.ALL_ADMITTED);
    }

    void enter(String name, Load load, Verdicts verdicts) {
        entrants.add(new Entrant(name, load, verdicts));
    }

    /** Returns the results in the order of entry. */
    List<Result> run(Duration roundLength) throws Exception {
        // Twice, since one contender can make the JVM throw away code that it shares with an earlier one.
        for (int pass = 0; pass < 2; pass++) {
            for (Entrant entrant : entrants) {
                entrant.warmUp();
            }
        }
        List<Entrant> order = new ArrayList<>(entrants);
        for (int i = 0; i < ROUNDS; i++) {
            for (Entrant entrant : order) {
                double cpuBefore = redisCpuSeconds.getAsDouble();
                Round round = entrant.load.run(roundLength);
                entrant.redisMicros[i] = (redisCpuSeconds.getAsDouble() - cpuBefore) * 1e6 / round.requests();
                entrant.check(round.requests(), round.refused());
                entrant.rounds.add(round);
            }
            Collections.rotate(order, 1);
        }
        List<Result> results = entrants.stream()
                .map(entrant -> new Result(entrant.name, entrant.rounds, Result.median(entrant.redisMicros)))
                .toList();
        results.forEach(result -> System.err.println(result.name() + " | " + result.cells()));
        return results;
    }

    /** Closes them all, also after one has failed. */
    @Override
    public void close() {
        if (!toClose.isEmpty()) {
            try {
                toClose.remove(0).close();
            } finally {
                close();
            }
        }
    }
}
