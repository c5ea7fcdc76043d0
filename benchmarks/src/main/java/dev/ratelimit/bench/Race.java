package dev.ratelimit.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.DoubleSupplier;

/** Warms contenders up, and then times them in turn, so that a slow spell of the machine falls on all alike. */
final class Race implements AutoCloseable {
    static final int ROUNDS = 5;

    private static final class Entrant {
        final String name;

        /** All are run to warm up, and the last is timed. */
        final List<Round.Load> loads;

        final Verdicts verdicts;
        final List<Round> rounds = new ArrayList<>();
        final double[] redisMicros = new double[ROUNDS];

        Entrant(String name, List<Round.Load> loads, Verdicts verdicts) {
            this.name = name;
            this.loads = loads;
            this.verdicts = verdicts;
        }

        Round run(Round.Load load, Duration duration) throws Exception {
            Round round = load.run(duration);
            try {
                verdicts.check(round.requests(), round.refused());
            } catch (IllegalStateException e) {
                throw new IllegalStateException(name + " gave wrong verdicts", e);
            }
            return round;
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
    void enter(String name, Round.Load load) {
        enter(name, load, false);
    }

    void enter(String name, Round.Load load, boolean flood) {
        entrants.add(new Entrant(name, List.of(load), new Verdicts(flood)));
    }

    void enter(String name, Round.Load firstWarmUp, Round.Load load, boolean flood) {
        entrants.add(new Entrant(name, List.of(firstWarmUp, load), new Verdicts(flood)));
    }

    /** Returns the results in the order of entry. */
    List<Result> run(Duration warmUp, Duration roundLength) throws Exception {
        for (Entrant entrant : entrants) {
            for (Round.Load load : entrant.loads) {
                entrant.run(load, warmUp);
            }
        }
        List<Entrant> order = new ArrayList<>(entrants);
        for (int i = 0; i < ROUNDS; i++) {
            for (Entrant entrant : order) {
                double cpuBefore = redisCpuSeconds.getAsDouble();
                Round round = entrant.run(entrant.loads.get(entrant.loads.size() - 1), roundLength);
                entrant.rounds.add(round);
                entrant.redisMicros[i] = (redisCpuSeconds.getAsDouble() - cpuBefore) * 1e6 / round.requests();
            }
            Collections.rotate(order, 1);
        }
        List<Result> results = entrants.stream()
                .map(entrant -> new Result(entrant.name, entrant.rounds, Result.median(entrant.redisMicros)))
                .toList();
        results.forEach(result -> System.err.println(result.name() + " | " + result.cells()));
        return results;
    }

    @Override
    public void close() {
        toClose.forEach(Contender::close);
    }
}
