package dev.ratelimit.spring.http;

/** The answer to a refused request, apart from its headers. */
public record Rejection(int status, String contentType, String body) {}
