package dev.ratelimit.sample;

import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.springdoc.core.properties.SwaggerUiConfigProperties;
import org.springdoc.core.properties.SwaggerUiOAuthProperties;
import org.springdoc.core.providers.ObjectMapperProvider;
import org.springdoc.webmvc.ui.SwaggerIndexPageTransformer;
import org.springdoc.webmvc.ui.SwaggerWelcomeCommon;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.io.Resource;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.resource.ResourceTransformerChain;
import org.springframework.web.servlet.resource.TransformedResource;

/** Fits Swagger UI to a phone, and gives its tables of response headers the colour that its dark mode lacks. */
@Component
@Lazy // With Swagger UI turned off, the beans that this needs do not exist.
class SwaggerPage extends SwaggerIndexPageTransformer {
    private static final String HEAD_END = """
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <style>html.dark-mode .swagger-ui table.headers td { color: #e4e6e6; }</style>
            </head>""";

    SwaggerPage(
            SwaggerUiConfigProperties config,
            SwaggerUiOAuthProperties oauth,
            SwaggerWelcomeCommon welcome,
            ObjectMapperProvider mappers) {
        super(config, oauth, welcome, mappers);
    }

    @Override
    public Resource transform(HttpServletRequest request, Resource resource, ResourceTransformerChain chain)
            throws IOException {
        Resource transformed = super.transform(request, resource, chain);
        if (!"index.html".equals(resource.getFilename())) {
            return transformed;
        }
        String page = transformed.getContentAsString(StandardCharsets.UTF_8).replace("</head>", HEAD_END);
        return new TransformedResource(resource, page.getBytes(StandardCharsets.UTF_8));
    }
}
