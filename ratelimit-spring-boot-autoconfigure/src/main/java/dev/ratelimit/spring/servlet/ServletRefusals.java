package dev.ratelimit.spring.servlet;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RejectionWriter;
import dev.ratelimit.spring.http.HttpAdmission;
import dev.ratelimit.spring.http.RefusalObservations;
import dev.ratelimit.spring.http.Rejection;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.web.filter.ServerHttpObservationFilter;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/**
 * Answers refused requests. It never calls {@code sendError}, whose error page Spring Security could turn into a 401.
 * As the first exception resolver, it sees {@code Decision.orThrow()} before a catch-all handler makes that a 500.
 */
final class ServletRefusals implements HandlerExceptionResolver, Ordered, SmartInitializingSingleton {
    private final ApplicationContext context;
    private final RefusalCors cors;
    private @Nullable RejectionWriter writer;

    ServletRefusals(ApplicationContext context) {
        this.context = context;
        this.cors = new RefusalCors(context);
    }

    @Override
    public void afterSingletonsInstantiated() {
        writer = context.getBeanProvider(RejectionWriter.class).getIfAvailable();
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception exception) {
        try {
            return answerThrown(exception, request, response) ? new ModelAndView() : null;
        } catch (IOException clientGone) {
            return new ModelAndView();
        }
    }

    /** Notes what the application threw. If it is a refusal, answers for it and returns true. */
    boolean answerThrown(Throwable thrown, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        HttpAdmission admission = ServletLimiter.admissionOf(request);
        if (admission != null) {
            admission.handlerThrew(thrown);
        }
        if (admission == null
                || response.isCommitted()
                || !(NestedExceptionUtils.getMostSpecificCause(thrown)
                        instanceof RateLimitExceededException exceeded)) {
            return false;
        }
        admission.refuse(exceeded.decision());
        write(admission, request, response);
        return true;
    }

    /** A resolver runs in a filter, where a {@code ResponseStatusException} for a bad key would become a 500. */
    boolean answerAsMvcWould(RuntimeException e, HttpServletRequest request, HttpServletResponse response) {
        String name = DispatcherServlet.HANDLER_EXCEPTION_RESOLVER_BEAN_NAME;
        ModelAndView answer = context.containsBean(name)
                ? context.getBean(name, HandlerExceptionResolver.class).resolveException(request, response, null, e)
                : null;
        return answer != null && answer.isEmpty();
    }

    void write(HttpAdmission admission, HttpServletRequest request, HttpServletResponse response) throws IOException {
        request.setAttribute(RateLimitContext.DECISION_ATTRIBUTE, admission.decision());
        ServerHttpObservationFilter.findObservationContext(request)
                .ifPresent(observation -> RefusalObservations.describe(
                        admission, observation, observation.getPathPattern(), observation::setPathPattern));
        response.resetBuffer();
        Rejection rejection = admission.reject(ServletHeaders.of(response));
        response.setStatus(rejection.status());
        if (request.getHeader(HttpHeaders.ORIGIN) != null) {
            cors.apply(request, response);
        }
        if (writer != null) {
            writer.write(request, response, admission.decision());
            return;
        }
        byte[] body = rejection.body().getBytes(StandardCharsets.UTF_8);
        response.setContentType(rejection.contentType());
        try {
            ServletOutputStream out = response.getOutputStream();
            response.setContentLength(body.length);
            out.write(body);
        } catch (IllegalStateException writerInUse) {
            // A servlet took the writer before it threw the refusal.
            response.getWriter().write(rejection.body());
        }
    }
}
