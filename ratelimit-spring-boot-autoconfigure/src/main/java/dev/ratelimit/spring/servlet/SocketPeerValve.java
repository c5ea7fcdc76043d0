package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.SocketPeer;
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

/** Notes the {@link SocketPeer} before Tomcat's {@code RemoteIpValve} rewrites it. */
final class SocketPeerValve extends ValveBase {
    private final String header;

    private SocketPeerValve(String header) {
        super(true);
        this.header = header;
    }

    /** Only on an embedded Tomcat: a standalone one's engine belongs to all its applications. */
    static void install(ServletContext servletContext, String header) {
        if (servletContext.getAttribute(Globals.RESOURCES_ATTR) instanceof WebResourceRoot resources
                && resources.getContext().getClass().getSimpleName().equals("TomcatEmbeddedContext")) {
            Pipeline engine = resources.getContext().getParent().getParent().getPipeline();
            SocketPeerValve valve = new SocketPeerValve(header);
            valve.setContainer(engine.getContainer());
            valve.setNext(engine.getFirst());
            // A pipeline only appends, and Boot adds its RemoteIpValve before any valve that it is given.
            new DirectFieldAccessor(engine).setPropertyValue("first", valve);
        }
    }

    @Override
    public void invoke(Request request, Response response) throws IOException, ServletException {
        // Not getPeerAddr: over AJP that is the proxy, which names the client in the protocol and in no header.
        String peer = Objects.requireNonNullElse(request.getRemoteAddr(), "");
        request.setAttribute(SocketPeers.ATTRIBUTE, new SocketPeer(peer, SocketPeers.lines(request, header)));
        getNext().invoke(request, response);
    }
}
