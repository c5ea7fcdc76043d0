package dev.ratelimit.spring.test.shop;

import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.test.context.ActiveProfiles;

/** The profile turns limiting off, as a project's test profile often does. */
@SpringBootTest
@AutoConfigureMockMvc
@ActiveProfiles("unlimited")
class LimitedApplicationTest extends LimitsAreOn {}
