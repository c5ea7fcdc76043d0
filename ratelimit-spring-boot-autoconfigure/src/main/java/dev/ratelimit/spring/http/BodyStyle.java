package dev.ratelimit.spring.http;

/** The body of a refusal. */
public enum BodyStyle {
    /** An "error" object with a code, a message and the policy. */
    JSON,
    /** An RFC 9457 problem detail. */
    PROBLEM
}
