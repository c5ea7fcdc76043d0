package dev.ratelimit.bench;

import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;

/** The groups of jars that a server has only if it asks for them, since Boot configures whatever it finds. */
enum Part {
    TOMCAT(".*tomcat.*|.*webmvc.*|spring-boot-servlet.*"),
    WEBFLUX(".*webflux.*|.*reactor-netty.*|spring-boot-(reactor|http-codec).*|netty-.*epoll.*"),
    STARTER("ratelimit-spring.*|ipaddress.*"),
    DATA_REDIS(".*data-redis.*|spring-(boot-)?data.*"),
    SECURITY("spring-security.*|spring-boot-(starter-)?security.*"),
    ACTUATOR(".*actuator.*|spring-boot-(starter-)?(health|micrometer).*|micrometer-(core|jakarta).*"),
    METHODS_AND_CLIENTS(".*aspectj.*|resilience4j.*|spring-boot-(restclient|http-client).*");

    /** For an application in the benchmarks' own JVM, which has every jar. */
    static final String WITHOUT_METERS = "spring.autoconfigure.exclude="
            + "dev.ratelimit.spring.actuate.RateLimitMetricsAutoConfiguration,"
            + "org.springframework.boot.micrometer.observation.autoconfigure.ObservationAutoConfiguration";

    private final String jars;

    Part(String jars) {
        this.jars = jars;
    }

    /** A pattern for the file names of all the other parts. */
    static String allBut(Set<Part> kept) {
        return Arrays.stream(values())
                .filter(part -> !kept.contains(part))
                .map(part -> part.jars)
                .collect(Collectors.joining("|"));
    }
}
