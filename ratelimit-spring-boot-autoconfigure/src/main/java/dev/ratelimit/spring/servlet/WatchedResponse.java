package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.HttpAdmission;
import dev.ratelimit.spring.http.InboundRequest;
import dev.ratelimit.spring.http.ResponseHeaders;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * Tells the admission when the response is about to be sent and how it ended, and keeps the limiter's headers its own.
 */
final class WatchedResponse extends HttpServletResponseWrapper implements AsyncListener {
    private final HttpAdmission admission;
    private final InboundRequest request;
    private final ResponseHeaders headers;
    private boolean sending;

    WatchedResponse(HttpServletResponse response, HttpAdmission admission, InboundRequest request) {
        super(response);
        this.admission = admission;
        this.request = request;
        this.headers = new ServletHeaders(response);
    }

    void end(boolean thrown) {
        int status = thrown && !isCommitted() ? SC_INTERNAL_SERVER_ERROR : getStatus();
        admission.finish(status, request, headers);
        beforeSending(status);
    }

    /** Call before an error page. Whoever sent the request there may have reset the response beneath this wrapper. */
    void resume() {
        admission.headers().restore(headers);
        beforeSending(getStatus());
    }

    private void beforeSending(int status) {
        if (sending && isCommitted()) {
            return;
        }
        sending = true;
        if (admission.isStale() && !isCommitted()) {
            admission.refreshHeaders(headers);
        }
        admission.beforeResponse(status, request, headers);
    }

    private void change(@Nullable String name, Runnable change) {
        if (name == null || !admission.headers().owns(name)) {
            change.run();
        }
        if (sending && HttpHeaders.CACHE_CONTROL.equalsIgnoreCase(name)) {
            beforeSending(getStatus());
        }
    }

    @Override
    public void setHeader(@Nullable String name, @Nullable String value) {
        change(name, () -> super.setHeader(name, value));
    }

    @Override
    public void addHeader(@Nullable String name, @Nullable String value) {
        change(name, () -> super.addHeader(name, value));
    }

    @Override
    public void setIntHeader(String name, int value) {
        change(name, () -> super.setIntHeader(name, value));
    }

    @Override
    public void addIntHeader(String name, int value) {
        change(name, () -> super.addIntHeader(name, value));
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        beforeSending(getStatus());
        return super.getOutputStream();
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        beforeSending(getStatus());
        return super.getWriter();
    }

    @Override
    public void reset() {
        super.reset();
        admission.headers().restore(headers);
    }

    @Override
    public void flushBuffer() throws IOException {
        beforeSending(getStatus());
        super.flushBuffer();
    }

    @Override
    public void sendRedirect(String location) throws IOException {
        beforeSending(SC_FOUND);
        super.sendRedirect(location);
    }

    @Override
    public void sendError(int status) throws IOException {
        beforeSending(status);
        super.sendError(status);
    }

    @Override
    public void sendError(int status, String message) throws IOException {
        beforeSending(status);
        super.sendError(status, message);
    }

    @Override
    public void onComplete(AsyncEvent event) {
        end(false);
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
        event.getAsyncContext().addListener(this);
    }

    @Override
    public void onTimeout(AsyncEvent event) {}

    @Override
    public void onError(AsyncEvent event) {}
}
