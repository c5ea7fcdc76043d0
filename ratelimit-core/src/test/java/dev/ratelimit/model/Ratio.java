package dev.ratelimit.model;

import java.math.BigInteger;

/** An exact fraction with a positive denominator. */
record Ratio(BigInteger over, BigInteger under) {
    static final Ratio ZERO = of(0);

    Ratio {
        BigInteger common = over.gcd(under);
        over = over.divide(common);
        under = under.divide(common);
    }

    static Ratio of(long whole) {
        return of(whole, 1);
    }

    static Ratio of(long over, long under) {
        return new Ratio(BigInteger.valueOf(over), BigInteger.valueOf(under));
    }

    Ratio plus(long whole) {
        return minus(of(-whole));
    }

    Ratio minus(Ratio other) {
        return new Ratio(over.multiply(other.under).subtract(other.over.multiply(under)), under.multiply(other.under));
    }

    Ratio times(long whole) {
        return new Ratio(over.multiply(BigInteger.valueOf(whole)), under);
    }

    Ratio atLeastZero() {
        return over.signum() < 0 ? ZERO : this;
    }

    long floor() {
        return over.subtract(over.mod(under)).divide(under).longValueExact();
    }

    long ceiling() {
        return -times(-1).floor();
    }
}
