package dev.ratelimit.spring.servlet;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.nio.charset.Charset;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.RequestFacade;
import org.apache.catalina.connector.Response;
import org.apache.catalina.connector.ResponseFacade;
import org.apache.coyote.ActionCode;
import org.apache.coyote.http11.Http11InputBuffer;
import org.apache.tomcat.util.http.Parameters;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.util.ClassUtils;
import org.springframework.web.util.WebUtils;

/** What the servlet API cannot do, and Tomcat can. On another server each method does nothing. */
final class TomcatAccess {
    private static final boolean PRESENT =
            ClassUtils.isPresent("org.apache.catalina.connector.RequestFacade", TomcatAccess.class.getClassLoader());

    private TomcatAccess() {}

    /** Whether the client has closed an HTTP/1 connection. That shows only behind the body, so a small one is read. */
    static boolean hasHungUp(HttpServletRequest request) {
        return PRESENT && Internals.hasHungUp(request);
    }

    /** What the server would throw on parsing this form, or null. */
    static @Nullable RuntimeException faultInForm(HttpServletRequest request, byte[] form, Charset charset) {
        return PRESENT ? Internals.faultInForm(request, form, charset) : null;
    }

    /** Before version 11, Tomcat ignores a header that is set to null. */
    static void removeHeader(HttpServletResponse response, String name) {
        if (PRESENT) {
            Internals.removeHeader(response, name);
        }
    }

    /** Apart, so that it is loaded only where Tomcat is. */
    private static final class Internals {
        static boolean hasHungUp(HttpServletRequest request) {
            Request tomcats = unwrap(request);
            if (tomcats == null || !(tomcats.getCoyoteRequest().getInputBuffer() instanceof Http11InputBuffer)) {
                return false;
            }
            GuardedRequest guard = GuardedRequest.in(request);
            long length = request.getContentLengthLong();
            if (guard != null
                    && length > 0
                    && available(tomcats, true) >= length
                    && !GuardedRequest.isMultipart(request)) {
                guard.keepBody();
            }
            // At the end of the stream, every look at the socket reports a byte that never reaches the buffer. A
            // pipelined request is reported only until it has been buffered, and an unread body also without a look.
            return available(tomcats, true) > 0 && available(tomcats, false) == 0 && available(tomcats, true) > 0;
        }

        static @Nullable RuntimeException faultInForm(HttpServletRequest request, byte[] form, Charset charset) {
            Request tomcats = unwrap(request);
            if (tomcats == null) {
                return null;
            }
            Parameters parser = new Parameters();
            parser.setCharset(charset);
            parser.setLimit(tomcats.getConnector().getMaxParameterCount());
            try {
                // It decodes in place.
                parser.processParameters(form.clone(), 0, form.length);
                return null;
            } catch (IllegalStateException malformed) {
                return malformed;
            }
        }

        static void removeHeader(HttpServletResponse response, String name) {
            ResponseFacade facade = WebUtils.getNativeResponse(response, ResponseFacade.class);
            if (facade != null
                    && !facade.isCommitted()
                    && new DirectFieldAccessor(facade).getPropertyValue("response") instanceof Response tomcats) {
                tomcats.getCoyoteResponse().getMimeHeaders().removeHeader(name);
            }
        }

        private static int available(Request request, boolean lookAtSocket) {
            request.getCoyoteRequest().action(ActionCode.AVAILABLE, lookAtSocket);
            return request.getCoyoteRequest().getAvailable();
        }

        private static @Nullable Request unwrap(HttpServletRequest request) {
            RequestFacade facade = WebUtils.getNativeRequest(request, RequestFacade.class);
            return facade == null ? null : (Request) new DirectFieldAccessor(facade).getPropertyValue("request");
        }
    }
}
