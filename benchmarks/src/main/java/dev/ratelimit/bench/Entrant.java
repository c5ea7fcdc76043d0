package dev.ratelimit.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;

/** One contender in a race, and its rounds so far. */
class Entrant {
    private static final Duration WARM_UP_SPELL = Duration.ofMillis(400);

    /** The share of its time under which a JVM's compiler counts as quiet. */
    private static final double QUIET = 0.1;

    final String name;
    final Role role;
    final Load load;
    private final Verdicts verdicts;
    private final List<Round> rounds = new ArrayList<>();
    private final List<Double> redisMicros = new ArrayList<>();
    private double warmUpSeconds;
    private boolean warm;

    Entrant(String name, Role role, Load load, Verdicts verdicts) {
        this.name = name;
        this.role = role;
        this.load = load;
        this.verdicts = verdicts;
    }

    /**
     * Full load shows the compiler what is hot, but leaves it too little of two cores, so light load alternates with
     * it.
     */
    void warmUp() throws Exception {
        while (warmUpSeconds < Pace.LONGEST_WARM_UP.toSeconds()) {
            long before = load.compilingMillis();
            double seconds = checked(load.run(WARM_UP_SPELL)).seconds();
            warmUpSeconds += seconds;
            warm = load.compilingMillis() - before < QUIET * seconds * 1000;
            if (warm) {
                return;
            }
            warmUpSeconds += checked(load.run(WARM_UP_SPELL, 2)).seconds();
        }
    }

    void runRound(Duration length, DoubleSupplier redisCpuSeconds) throws Exception {
        if (!role.isExact()) {
            // Otherwise a round would spend ahead at its start, and end before it had paid for that with reports.
            checked(load.run(Tolerant.REPORTS_WITHIN));
        }
        double cpuBefore = redisCpuSeconds.getAsDouble();
        Round round = timed(length);
        redisMicros.add((redisCpuSeconds.getAsDouble() - cpuBefore) * 1e6 / round.requests());
        rounds.add(round);
    }

    Round timed(Duration length) throws Exception {
        return checked(load.run(length));
    }

    /** Checks what can be checked only after the last round. */
    void finish() throws Exception {}

    double sentPerRequest() {
        return Double.NaN;
    }

    final Round checked(Round round) {
        verdicts.check(round.requests(), round.refused());
        return round;
    }

    final Result result() {
        return new Result(name, role, rounds, Result.median(redisMicros), sentPerRequest(), warm);
    }
}
