/**
 * A Worker has 128 MB in all, and the tokenizer takes a quarter of that. The share is a power of two, so that sizes
 * stay whole numbers.
 */
export const CACHE_SHARE: number = 0.125;
