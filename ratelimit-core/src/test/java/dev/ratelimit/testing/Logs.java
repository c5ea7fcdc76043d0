package dev.ratelimit.testing;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects what one logger says until it is closed, where the platform's own logging is in use. */
public final class Logs extends Handler implements AutoCloseable {
    private final Logger logger;
    private final List<String> lines = new CopyOnWriteArrayList<>();

    private Logs(Logger logger) {
        this.logger = logger;
    }

    public static Logs of(Class<?> source) {
        Logs logs = new Logs(Logger.getLogger(source.getName()));
        logs.logger.addHandler(logs);
        return logs;
    }

    /** Each as its level, a space and its message. */
    public List<String> lines() {
        return lines;
    }

    @Override
    public void publish(LogRecord entry) {
        lines.add(entry.getLevel() + " " + entry.getMessage());
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
    }
}
