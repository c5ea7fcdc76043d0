package dev.ratelimit.spring.actuate;

import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.PropertiesEndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/**
 * What the application has granted on the endpoint. Only settings that name the endpoint grant anything: one for all
 * endpoints was most likely written before the starter was added, and without this one in mind.
 */
record EndpointAccess(boolean changesGranted, CallerVisibility callers) {
    static final String SETTING = "management.endpoint." + RateLimitEndpoint.ID + ".access";

    private static final Log LOG = LogFactory.getLog(RateLimitEndpoint.class);

    static EndpointAccess read(Environment environment) {
        Binder settings = Binder.get(environment);
        boolean changes = settings.bind(SETTING, Access.class).orElseGet(() -> Access.READ_ONLY) == Access.UNRESTRICTED;
        Access byBootsRules = new PropertiesEndpointAccessResolver(environment)
                .accessFor(EndpointId.of(RateLimitEndpoint.ID), Access.READ_ONLY);
        if (byBootsRules == Access.UNRESTRICTED && !changes) {
            LOG.info(
                    "The ratelimit endpoint allows no resets or overrides, although Actuator's settings would. To allow"
                            + " them, secure it and set " + SETTING + "=unrestricted");
        }
        BindResult<Show> show = settings.bind(CallerVisibility.SETTING, Show.class);
        if (!show.isBound()) {
            LOG.info("The ratelimit endpoint names and looks up callers only for readers who are signed in. If only"
                    + " operators can reach it, set " + CallerVisibility.SETTING + "=always");
        }
        boolean secret = !settings.bind("ratelimit.key-secret", String.class)
                .orElseGet(() -> "")
                .isBlank();
        return new EndpointAccess(
                changes, new CallerVisibility(show.orElseGet(() -> Show.WHEN_AUTHORIZED), secret, changes));
    }
}
