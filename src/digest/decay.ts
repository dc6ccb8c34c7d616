/**
 * After this many more tokens of conversation, an item is half as likely to be needed again. Fitted by replaying
 * sessions.
 */
const HALF_LIVES = { excerpt: 12_000, name: 32_000 };

export const decay = (kind: keyof typeof HALF_LIVES, ageTokens: number): number =>
  1 / (1 + Math.max(0, ageTokens) / HALF_LIVES[kind]);
