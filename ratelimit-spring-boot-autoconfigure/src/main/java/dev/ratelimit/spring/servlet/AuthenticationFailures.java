package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.WebSettings;
import java.lang.reflect.Modifier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.AbstractAdvisingBeanPostProcessor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ApplicationListener;
import org.springframework.security.authentication.AuthenticationEventPublisher;
import org.springframework.security.authentication.event.AbstractAuthenticationFailureEvent;
import org.springframework.util.ClassUtils;

/** Tells the admission of a failed login whatever its status, since form login answers one with a redirect. */
final class AuthenticationFailures implements ApplicationListener<AbstractAuthenticationFailureEvent> {
    @Override
    public void onApplicationEvent(AbstractAuthenticationFailureEvent event) {
        ServletLimiter.onThisThread().ifPresent(admission -> admission.threw(event.getException()));
    }

    /** The request is known only on its own thread. */
    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }

    /**
     * When a {@code UserDetailsService} throws, Spring Security tells its event publisher, which has no event for that.
     * HTTP Basic then answers 401 as for a wrong password. So where a policy counts failures, this listens in on the
     * publisher. Mapping the exception to an event would also reach the application's own listeners.
     */
    @SuppressWarnings("serial")
    static final class Unpublished extends AbstractAdvisingBeanPostProcessor {
        /** A refresh may add the first such policy. */
        private static final boolean CAN_REFRESH =
                ClassUtils.isPresent("org.springframework.cloud.context.environment.EnvironmentChangeEvent", null);

        private final ObjectProvider<WebSettings> settings;

        Unpublished(ObjectProvider<WebSettings> settings) {
            this.settings = settings;
            NameMatchMethodPointcutAdvisor listener = new NameMatchMethodPointcutAdvisor((MethodInterceptor) call -> {
                if (call.getArguments()[0] instanceof Throwable thrown) {
                    ServletLimiter.onThisThread().ifPresent(admission -> admission.threw(thrown));
                }
                return call.proceed();
            });
            listener.setMappedName("publishAuthenticationFailure");
            advisor = listener;
            setProxyTargetClass(true);
        }

        @Override
        protected boolean isEligible(Class<?> type) {
            return AuthenticationEventPublisher.class.isAssignableFrom(type)
                    && !Modifier.isFinal(type.getModifiers())
                    && (CAN_REFRESH
                            || settings.getObject().policies().configured().stream()
                                    .anyMatch(given -> given.policy().count().countsFailures()));
        }
    }
}
