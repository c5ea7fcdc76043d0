package example;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;

/** An application that knows nothing of the starter. It prints its beans and its answers to two requests, and ends. */
@SpringBootApplication
@EnableCaching
public class Bystander {
    public static void main(String[] args) throws IOException {
        try (ConfigurableApplicationContext context = SpringApplication.run(Bystander.class, args)) {
            for (String name : context.getBeanDefinitionNames()) {
                Class<?> type = context.getType(name);
                // The names of lambdas and proxies end in a number that differs from run to run.
                System.out.println("bean " + name + " " + type.getName().replaceAll("\\$\\$.*|\\$Proxy.*", ""));
            }
            String root = "http://127.0.0.1:" + context.getEnvironment().getRequiredProperty("local.server.port");
            System.out.println("statuses " + status(root) + " " + status(root));
        }
    }

    private static int status(String url) throws IOException {
        return ((HttpURLConnection) URI.create(url).toURL().openConnection()).getResponseCode();
    }
}
