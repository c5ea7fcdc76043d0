package dev.ratelimit.spring.servlet;

import java.util.List;

/** What a handler's annotations add to a request. All handlers without any share {@link #NONE}. */
record HandlerLimits(List<WebPolicy> policies, Cost cost) {
    static final HandlerLimits NONE = new HandlerLimits(List.of(), Cost.DEFAULT);
}
