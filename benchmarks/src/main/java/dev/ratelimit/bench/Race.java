package dev.ratelimit.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.DoubleSupplier;

/**
 * Warms contenders up, and then times them in turn, so that a slow spell of the machine falls on all alike. One that
 * fails is left out of the results and fails the run, but the others go on.
 */
final class Race implements AutoCloseable {
    private interface Step {
        void take(Entrant entrant) throws Exception;
    }

    private final DoubleSupplier redisCpuSeconds;
    private final List<Entrant> entrants = new ArrayList<>();
    private final List<AutoCloseable> toClose = new ArrayList<>();

    Race(DoubleSupplier redisCpuSeconds) {
        this.redisCpuSeconds = redisCpuSeconds;
    }

    <C extends AutoCloseable> C closing(C contender) {
        toClose.add(contender);
        return contender;
    }

    /** Enters a load that must all be admitted. */
    void enter(String name, Load load) {
        enter(name, Role.MAIN, load, Verdicts.ALL_ADMITTED);
    }

    void enter(String name, Role role, Load load, Verdicts verdicts) {
        entrants.add(new Entrant(name, role, load, verdicts));
    }

    void enterTolerant(Tolerant tolerant, Load load, Load proof) {
        entrants.add(new TolerantEntrant(tolerant, load, proof));
    }

    /** Returns the results in the order of entry. */
    List<Result> run(Pace pace) {
        List<Entrant> running = new ArrayList<>(entrants);
        // Twice, since one contender can make the JVM throw away code that it shares with an earlier one.
        forEach(running, Entrant::warmUp);
        forEach(running, Entrant::warmUp);
        for (int round = 1; round <= pace.rounds(); round++) {
            forEach(running, entrant -> entrant.runRound(pace.length(), redisCpuSeconds));
            retire(running, 2 * round >= pace.rounds());
            Collections.rotate(running, 1);
        }
        for (Entrant entrant : entrants) {
            succeeds(entrant, Entrant::finish);
        }
        List<Result> results = entrants.stream().map(Entrant::result).toList();
        results.forEach(result -> System.err.println(result.name() + " | " + result.cells()));
        return results;
    }

    /** Rounds differ by up to a third, so one round rules out only a peer at under half of the fastest one's rate. */
    private static void retire(List<Entrant> running, boolean pastHalfway) {
        double fastest = running.stream()
                .filter(entrant -> entrant.role == Role.PEER)
                .mapToDouble(entrant -> entrant.result().perSecond())
                .max()
                .orElse(0);
        double least = fastest * (pastHalfway ? 0.8 : 0.5);
        running.removeIf(entrant -> entrant.role.isPeer()
                ? entrant.result().perSecond() < least
                : entrant.role == Role.ASIDE && pastHalfway);
    }

    private void forEach(List<Entrant> running, Step step) {
        for (Entrant entrant : List.copyOf(running)) {
            if (!succeeds(entrant, step)) {
                running.remove(entrant);
                entrants.remove(entrant);
            }
        }
    }

    private static boolean succeeds(Entrant entrant, Step step) {
        try {
            step.take(entrant);
            return true;
        } catch (Exception e) {
            Figures.fail(entrant.name, e);
            return false;
        }
    }

    @Override
    public void close() {
        for (AutoCloseable contender : toClose) {
            try {
                contender.close();
            } catch (Exception e) {
                Figures.fail("Closing a contender", e);
            }
        }
    }
}
