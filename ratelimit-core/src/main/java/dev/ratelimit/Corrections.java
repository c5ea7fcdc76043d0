package dev.ratelimit;

import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.UsageStore;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** Applies corrections to all steps of a decision. */
final class Corrections {
    private final UsageStore store;

    Corrections(UsageStore store) {
        this.store = store;
    }

    void apply(Decision decision, BiConsumer<Receipts, List<Adjustment>> correction) {
        List<Adjustment> adjustments = new ArrayList<>();
        for (Decision step = decision; step != Decision.unlimited(); step = step.earlier()) {
            Receipts receipts = step.receipts();
            synchronized (receipts) {
                correction.accept(receipts, adjustments);
            }
        }
        if (!adjustments.isEmpty()) {
            store.adjust(adjustments);
        }
    }
}
