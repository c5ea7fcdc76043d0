package dev.ratelimit.spring.policy;

import java.util.function.Supplier;

/** Stops start-up for a property or an annotation that cannot be enforced. */
public final class InvalidSettingException extends RuntimeException {
    private final String where;
    private final String problem;

    /**
     * Describes the fault.
     *
     * @param where the property, or the annotated method
     * @param problem the value, what is wrong with it, and the remedy
     */
    public InvalidSettingException(String where, String problem) {
        super(where + ": " + problem);
        this.where = where;
        this.problem = problem;
    }

    /** Runs a parser, and blames its {@link IllegalArgumentException} on the setting that it read. */
    public static <T> T reading(String where, Supplier<T> parser) {
        try {
            return parser.get();
        } catch (IllegalArgumentException e) {
            throw new InvalidSettingException(where, String.valueOf(e.getMessage()));
        }
    }

    public String where() {
        return where;
    }

    public String problem() {
        return problem;
    }
}
