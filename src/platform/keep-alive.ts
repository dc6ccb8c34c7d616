/** Returns `work`, which may go on after its caller has returned, or wait for another caller's. Here that needs nothing. */
export const keepAlive = <T>(work: Promise<T>): Promise<T> => work;
