/** Scales the default size of every in-process cache. */
export const CACHE_SHARE: number = 1;
