package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.HttpAdmission;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.filter.RequestContextFilter;
import org.springframework.web.util.WebUtils;

/** The first stage, before Spring Security. It opens each request's {@link HttpAdmission}, and sees it end. */
final class EntryFilter implements Filter {
    /** Where Spring Security's form login leaves a failure, also if its authentication manager publishes no events. */
    private static final String LAST_LOGIN_FAILURE = "SPRING_SECURITY_LAST_EXCEPTION";

    private final ServletLimiter limiter;
    private final ServletRefusals refusals;
    private final Filter requestContext = new RequestContextFilter();

    EntryFilter(ServletLimiter limiter, ServletRefusals refusals) {
        this.refusals = refusals;
        this.limiter = limiter;
    }

    @Override
    public void doFilter(ServletRequest servletRequest, ServletResponse servletResponse, FilterChain chain)
            throws IOException, ServletException {
        HttpServletRequest request = (HttpServletRequest) servletRequest;
        if (!isFirstSight(request)) {
            chain.doFilter(request, watchErrorPage(request, (HttpServletResponse) servletResponse));
            return;
        }
        HttpServletRequest guarded = limiter.guard(request, (HttpServletResponse) servletResponse);
        HttpAdmission admission = limiter.open(guarded);
        WatchedResponse response =
                new WatchedResponse((HttpServletResponse) servletResponse, admission, limiter.inbound(request));
        boolean thrown = true;
        try {
            HttpServletRequest onward =
                    limiter.filter(admission, HttpAdmission.Stage.BEFORE_AUTHENTICATION, guarded, response);
            if (onward != null && admission.watchesForFailure()) {
                watchForFailedLogin(admission, onward, response, chain);
            } else if (onward != null) {
                chain.doFilter(onward, response);
            }
            thrown = false;
        } catch (RuntimeException | ServletException e) {
            thrown = !refusals.answerThrown(e, request, response);
            if (thrown) {
                throw e;
            }
        } finally {
            if (!request.isAsyncStarted()) {
                response.end(thrown);
            } else {
                request.getAsyncContext().addListener(response);
            }
        }
    }

    /** An earlier filter may send a request on, as URL rewriters do, before this one has seen it. */
    private static boolean isFirstSight(HttpServletRequest request) {
        return request.getDispatcherType() == DispatcherType.REQUEST
                || (ServletLimiter.admissionOf(request) == null && HandlerStage.reachesNewHandler(request));
    }

    /** The server gives an error page its own response, without the wrapper that keeps the limiter's headers. */
    private HttpServletResponse watchErrorPage(HttpServletRequest request, HttpServletResponse response) {
        HttpAdmission admission = ServletLimiter.admissionOf(request);
        if (admission == null
                || request.getAttribute(RequestDispatcher.ERROR_STATUS_CODE) == null
                || WebUtils.getNativeResponse(response, WatchedResponse.class) != null) {
            return response;
        }
        WatchedResponse watched = new WatchedResponse(response, admission, limiter.inbound(request));
        watched.resume();
        return watched;
    }

    private void watchForFailedLogin(
            HttpAdmission admission, HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        Object earlierFailure = lastLoginFailure(request);
        if (RequestContextHolder.getRequestAttributes() == null) {
            // AuthenticationFailures finds the request there. With @EnableWebMvc, Boot does not put it there.
            requestContext.doFilter(request, response, chain);
        } else {
            chain.doFilter(request, response);
        }
        Object failure = lastLoginFailure(request);
        if (failure instanceof Throwable thrown && !failure.equals(earlierFailure)) {
            admission.threw(thrown);
        }
    }

    private static @Nullable Object lastLoginFailure(HttpServletRequest request) {
        if (!request.getMethod().equals("POST")) {
            return null;
        }
        Object forwarded = request.getAttribute(LAST_LOGIN_FAILURE);
        try {
            return forwarded != null ? forwarded : WebUtils.getSessionAttribute(request, LAST_LOGIN_FAILURE);
        } catch (IllegalStateException sessionJustEnded) {
            return null;
        }
    }
}
