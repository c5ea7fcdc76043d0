package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.boot.tomcat.autoconfigure.TomcatServerProperties;
import org.springframework.mock.env.MockEnvironment;

class WebSettingsCompilerTest {
    @Test
    void heldRequestsOnVirtualThreadsLeaveHalfOfTomcatsConnections() {
        assertThat(maxWaiting(new MockEnvironment())).isEqualTo(new TomcatServerProperties().getMaxConnections() / 2);
        assertThat(maxWaiting(withConnections("500"))).isEqualTo(250);
        assertThat(maxWaiting(withConnections("50000"))).isEqualTo(10_000);
        assertThat(maxWaiting(withConnections("-1"))).isEqualTo(10_000);
    }

    private static MockEnvironment withConnections(String count) {
        return new MockEnvironment().withProperty("server.tomcat.max-connections", count);
    }

    private static int maxWaiting(MockEnvironment environment) {
        return new WebSettingsCompiler(null, environment).maxWaitingOnVirtualThreads();
    }
}
