package dev.ratelimit.spring.policy;

import dev.ratelimit.text.Names;
import java.util.List;
import org.springframework.beans.factory.ListableBeanFactory;

/** The application's resolver beans, whose types depend on the web stack. Each method fails start-up for a bad name. */
public interface Resolvers {
    /** Looks up a caller resolver, and returns whether it must be asked after authentication. */
    boolean requireCallerResolver(String name, String where);

    void requireCostResolver(String name, String where);

    /** False without a web stack, where no proxy stands between a client and a key. */
    default boolean hasRequests() {
        return true;
    }

    static <T> T bean(ListableBeanFactory beans, String name, Class<T> type, String where) {
        if (beans.containsBean(name) && beans.isTypeMatch(name, type)) {
            return beans.getBean(name, type);
        }
        String[] known = beans.getBeanNamesForType(type);
        throw new InvalidSettingException(
                where,
                "there is no " + type.getSimpleName() + " bean named " + Names.quote(name) + "; declare one"
                        + (known.length == 0 ? "" : ", or use one of " + List.of(known)));
    }
}
