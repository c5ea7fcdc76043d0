package dev.ratelimit.bench;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** The spread scenario on virtual threads. */
final class VirtualThreads {
    private static final int MANY = 1000;

    private VirtualThreads() {}

    static String inAnotherJvm() throws IOException, InterruptedException {
        return Programs.output(Programs.java(Programs.jdk25(), Part.allBut(Set.of()), VirtualThreads.class, List.of()));
    }

    public static void main(String[] arguments) throws Exception {
        try (BenchRedis redis = new BenchRedis();
                Race race = redis.race()) {
            List<Tier> tiers = Scenario.SPREAD.tiers;
            Traffic traffic = new Traffic(tiers);
            Executor virtual = new VirtualThreadTaskExecutor();
            Contender ours = race.closing(new Ours(redis.uri(), tiers));
            Contender gateway = race.closing(new GatewayPeer(redis.uri(), tiers));
            race.enter("ratelimit, 64 platform threads", traffic.blocking(ours, ApiSections.THREADS));
            for (int threads : List.of(ApiSections.THREADS, MANY)) {
                race.enter(
                        "ratelimit, " + threads + " virtual threads",
                        traffic.blocking(request -> ours.decide(request).allowed(), threads, virtual));
                race.enter(
                        "Gateway, " + threads + " virtual threads",
                        traffic.blocking(request -> gateway.decide(request).allowed(), threads, virtual));
            }
            System.out.print(
                    Table.relativeToFirst("Spread, on JDK " + Runtime.version().feature(), race.run(Pace.BRIEF)));
        }
        System.exit(Figures.failures().isEmpty() ? 0 : 1);
    }
}
