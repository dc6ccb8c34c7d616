/** How much of its usual size each of a process's caches takes by default. */
export const CACHE_SHARE: number = 1;
