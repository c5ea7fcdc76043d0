package dev.ratelimit.spring.web;

import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.util.Objects;
import org.apache.catalina.Globals;
import org.apache.catalina.Pipeline;
import org.apache.catalina.WebResourceRoot;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.springframework.beans.DirectFieldAccessor;

/** Notes the {@link Arrival} before Tomcat's {@code RemoteIpValve} rewrites it. */
final class ArrivalValve extends ValveBase {
    private final String header;

    private ArrivalValve(String header) {
        super(true);
        this.header = header;
    }

    /** Only on an embedded Tomcat: a standalone one's engine belongs to all its applications. */
    static void install(ServletContext servletContext, String header) {
        if (servletContext.getAttribute(Globals.RESOURCES_ATTR) instanceof WebResourceRoot resources
                && resources.getContext().getClass().getSimpleName().equals("TomcatEmbeddedContext")) {
            Pipeline engine = resources.getContext().getParent().getParent().getPipeline();
            ArrivalValve valve = new ArrivalValve(header);
            valve.setContainer(engine.getContainer());
            valve.setNext(engine.getFirst());
            // A pipeline only appends, and Boot adds its RemoteIpValve before any valve that it is given.
            new DirectFieldAccessor(engine).setPropertyValue("first", valve);
        }
    }

    @Override
    public void invoke(Request request, Response response) throws IOException, ServletException {
        String peer = Objects.requireNonNullElse(request.getPeerAddr(), "");
        request.setAttribute(Arrival.ATTRIBUTE, new Arrival(peer, Arrival.lines(request, header)));
        getNext().invoke(request, response);
    }
}
