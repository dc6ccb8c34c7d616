/**
 * `attempt(size)` throws a `ThreadfoldError`, or says in a string what was done instead, or else has been accepted.
 * One past `edge`, the outcome must match `refusal`. With `isCostly`, the edge itself is not tried.
 */
export const limit = (edge, refusal, attempt, more) => ({ edge, refusal, attempt, ...more });

export const COSTLY = { isCostly: true };
