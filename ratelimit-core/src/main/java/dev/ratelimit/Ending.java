package dev.ratelimit;

/** How admitted work ended, for policies that count failures or successes. */
public enum Ending {
    SUCCESS,
    /** The caller's fault, such as a wrong password. */
    FAILURE,
    /** The server's fault, which is neither a failure nor a success. */
    ERROR,
    /** It may have been a failure or a success, so it counts as both. */
    UNKNOWN,
    /** Its charges are refunded, whatever the policy counts. */
    REFUNDED
}
