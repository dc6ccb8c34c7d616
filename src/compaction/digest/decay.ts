/** Text is half as likely to be needed again once this many tokens have followed it. Fitted by replay. */
const HALF_VALUE_TOKENS = 32_000;

export const decay = (ageTokens: number): number => 1 / (1 + Math.max(0, ageTokens) / HALF_VALUE_TOKENS);
