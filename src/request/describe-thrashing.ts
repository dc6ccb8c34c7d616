import { formatCount } from "../core/text.js";

/** The warning that the command and the proxy print when a report has a `suggestedBudget`. */
export const describeThrashing = (budget: number, suggestedBudget: number): string =>
  `A budget of ${formatCount(budget)} leaves so little room beside the prompt and tools that the history is cut every few turns, and each cut breaks the cache. That can cost more than no cut at all. Give --budget ${Math.ceil(suggestedBudget / 1000)}k or more.`;
