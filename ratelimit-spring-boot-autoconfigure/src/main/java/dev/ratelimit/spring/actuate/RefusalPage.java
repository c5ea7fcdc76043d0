package dev.ratelimit.spring.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One minute's refusals, by cause and caller. Each minute has room of its own, so a flood leaves other minutes alone.
 * Within one, the causes share the room equally. A quarter of a cause's share goes to its first callers, a quarter to
 * those who were refused most, and half to those known longest, who were there before any flood. The rest are counted
 * together, as {@link #UNLISTED}.
 */
final class RefusalPage {
    private static final String UNLISTED = "";

    /** With its first line a page stays under 12 KiB, and a day of them under 18 MB. */
    static final int MAX_BYTES = 11_500;

    /** More than a page could hold, so that there is a choice of whom to keep. */
    private static final int MAX_ROWS = 1000;

    /** Once those are taken, so many more are kept for the callers known longest. */
    private static final int SENIOR_ROWS = 250;

    private static final int SHORTEST_ROW_BYTES = 26;
    private static final int MAX_CAUSES = 200;
    private static final int ROWS_FOR_ANY_CAUSE = 8;
    private static final int ROUTES_PER_CALLER = 8;

    /**
     * Why, and where, callers were refused. A field that does not apply is empty.
     *
     * @param policy its id
     * @param ownLimits those that a resolver gave the caller. With the plan, they tell which budget a fingerprint has.
     */
    record Cause(
            String policy, String limit, String route, String code, boolean shadow, String plan, String ownLimits) {
        Cause onOtherRoutes() {
            return new Cause(policy, limit, Traffic.OTHER_ROUTES, code, shadow, plan, ownLimits);
        }

        Cause withoutDetails() {
            return new Cause(policy, "", Traffic.OTHER_ROUTES, code, shadow, "", "");
        }
    }

    /**
     * One caller's refusals for one cause. The second of the minute and the instance are those of the last.
     *
     * @param seniority for how many seconds an instance has known the caller, at the end of the minute
     * @param groups as {@link dev.ratelimit.DecisionEvent#groups}
     */
    record Row(
            Cause cause,
            String fingerprint,
            int shard,
            long count,
            int second,
            String instance,
            int seniority,
            String groups) {
        Row plus(Row other) {
            Row last = other.second >= second ? other : this;
            return new Row(
                    cause,
                    fingerprint,
                    shard,
                    count + other.count,
                    last.second,
                    last.instance,
                    Math.max(seniority, other.seniority),
                    groups);
        }

        Row under(Cause other) {
            return new Row(other, fingerprint, shard, count, second, instance, seniority, groups);
        }

        Row inGroups(String given) {
            return new Row(cause, fingerprint, shard, count, second, instance, seniority, given);
        }

        Row unlisted() {
            return new Row(cause, UNLISTED, 0, count, second, instance, 0, "");
        }
    }

    private final Map<Cause, Map<String, Row>> byCause = new LinkedHashMap<>();
    private final Map<String, Integer> rowsByCaller = new HashMap<>();
    private final Queue<Row> seniors = new PriorityQueue<>(Comparator.comparingInt(Row::seniority));
    private final int maxRows;
    private int rows;

    /** For gathering, within a cap that no flood can pass. */
    RefusalPage() {
        this(MAX_ROWS);
    }

    private RefusalPage(int maxRows) {
        this.maxRows = maxRows;
    }

    /** The groups take hashing, so they are asked for only if the caller gets a new row. */
    void add(Row row, Supplier<String> groups) {
        Map<String, Row> callers = byCause.getOrDefault(row.cause(), Map.of());
        if (callers.containsKey(row.fingerprint())) {
            put(row);
        } else if (rowsByCaller.getOrDefault(row.fingerprint(), 0) >= ROUTES_PER_CALLER) {
            addIfThereIsRoom(row.under(row.cause().onOtherRoutes()), groups);
        } else {
            addIfThereIsRoom(row, groups);
        }
    }

    /** The stored page with this one's rows added, cut to size. */
    String addTo(String stored) {
        RefusalPage sum = new RefusalPage(Integer.MAX_VALUE);
        parse(stored).forEach(sum::put);
        byCause.values().forEach(callers -> callers.values().forEach(row -> sum.add(row, row::groups)));
        int share = MAX_BYTES / SHORTEST_ROW_BYTES;
        int causes = sum.byCause.size();
        while (true) {
            String text = format(sum.keeping(share, causes));
            if (text.getBytes(UTF_8).length <= MAX_BYTES) {
                return text;
            }
            if (share > 2) {
                share = share * 9 / 10;
            } else {
                causes = causes * 9 / 10;
            }
        }
    }

    /** A damaged page has no rows. */
    static List<Row> parse(String text) {
        List<Row> rows = new ArrayList<>();
        List<String[]> lines = text.lines().map(line -> line.split("\t", -1)).toList();
        try {
            Cause cause = null;
            for (String[] line : lines.subList(Math.min(1, lines.size()), lines.size())) {
                if (!line[0].isEmpty()) {
                    cause = new Cause(line[0], line[1], line[2], line[3], !line[4].isEmpty(), line[5], line[6]);
                } else if (cause != null) {
                    rows.add(new Row(
                            cause,
                            line[1],
                            Integer.parseInt(line[2]),
                            Long.parseLong(line[3]),
                            Integer.parseInt(line[4]),
                            lines.get(0)[Integer.parseInt(line[5])],
                            Integer.parseInt(line[6]),
                            line[7]));
                }
            }
            return rows;
        } catch (NumberFormatException | IndexOutOfBoundsException damaged) {
            return List.of();
        }
    }

    /** What a page holds if it has a row of this policy. */
    static String wordFor(String policyId) {
        return "\n" + PageText.field(policyId) + "\t";
    }

    /** A line of instances, then each cause's line, followed by its rows' lines, which begin with a tab. */
    private static String format(RefusalPage page) {
        Map<String, Integer> instances = new LinkedHashMap<>();
        StringBuilder lines = new StringBuilder();
        page.byCause.forEach((cause, callers) -> {
            lines.append(line(
                    cause.policy(),
                    cause.limit(),
                    cause.route(),
                    cause.code(),
                    cause.shadow() ? "shadow" : "",
                    cause.plan(),
                    cause.ownLimits()));
            for (Row row : callers.values()) {
                instances.putIfAbsent(row.instance(), instances.size());
                lines.append(line(
                        "",
                        row.fingerprint(),
                        row.shard(),
                        row.count(),
                        row.second(),
                        instances.getOrDefault(row.instance(), 0),
                        row.seniority(),
                        row.groups()));
            }
        });
        return line(instances.keySet().toArray()) + lines;
    }

    private static String line(Object... fields) {
        return Arrays.stream(fields)
                .map(field -> field instanceof String text ? PageText.field(text) : field.toString())
                .collect(Collectors.joining("\t", "", "\n"));
    }

    private void addIfThereIsRoom(Row given, Supplier<String> groups) {
        Row row = byCause.size() < MAX_CAUSES || byCause.containsKey(given.cause())
                ? given
                : given.under(given.cause().withoutDetails());
        Map<String, Row> callers = byCause.getOrDefault(row.cause(), Map.of());
        if (callers.containsKey(row.fingerprint())) {
            put(row);
        } else if (rows < maxRows || callers.size() < ROWS_FOR_ANY_CAUSE || takesSeniorRow(row)) {
            put(row.inGroups(groups.get()));
        } else {
            put(row.unlisted());
        }
    }

    private boolean takesSeniorRow(Row row) {
        if (seniors.size() == SENIOR_ROWS) {
            if (seniors.element().seniority() >= row.seniority()) {
                return false;
            }
            unlist(seniors.remove());
        }
        return seniors.add(row);
    }

    private void unlist(Row row) {
        Map<String, Row> callers = Objects.requireNonNull(byCause.get(row.cause()));
        put(Objects.requireNonNull(callers.remove(row.fingerprint())).unlisted());
        rows--;
        rowsByCaller.computeIfPresent(row.fingerprint(), (caller, count) -> count == 1 ? null : count - 1);
    }

    private void put(Row row) {
        Map<String, Row> callers = byCause.computeIfAbsent(row.cause(), absent -> new LinkedHashMap<>());
        int before = callers.size();
        callers.merge(row.fingerprint(), row, Row::plus);
        if (callers.size() > before && !row.fingerprint().equals(UNLISTED)) {
            rows++;
            rowsByCaller.merge(row.fingerprint(), 1, Integer::sum);
        }
    }

    /**
     * A copy that lists at most {@code share} callers for each of the first causes, and counts others under as many
     * again.
     */
    private RefusalPage keeping(int share, int causes) {
        RefusalPage kept = new RefusalPage(Integer.MAX_VALUE);
        int position = 0;
        for (Map<String, Row> callers : byCause.values()) {
            boolean detailed = position++ < causes;
            if (!detailed && kept.byCause.size() >= 2 * causes) {
                break;
            }
            Set<String> listed = detailed ? listed(callers.values(), share) : Set.of();
            for (Row row : callers.values()) {
                kept.put(
                        listed.contains(row.fingerprint())
                                ? row
                                : (detailed ? row : row.under(row.cause().withoutDetails())).unlisted());
            }
        }
        return kept;
    }

    private static Set<String> listed(Collection<Row> inOrderOfArrival, int share) {
        List<Row> named = inOrderOfArrival.stream()
                .filter(row -> !row.fingerprint().equals(UNLISTED))
                .toList();
        Set<String> listed = new HashSet<>();
        fill(listed, (share + 3) / 4, named.stream());
        fill(
                listed,
                (share + 1) / 2,
                named.stream().sorted(Comparator.comparingLong(Row::count).reversed()));
        fill(
                listed,
                share,
                named.stream().sorted(Comparator.comparingInt(Row::seniority).reversed()));
        return listed;
    }

    private static void fill(Set<String> listed, int size, Stream<Row> bestFirst) {
        listed.addAll(bestFirst
                .map(Row::fingerprint)
                .filter(fingerprint -> !listed.contains(fingerprint))
                .limit(size - listed.size())
                .toList());
    }
}
