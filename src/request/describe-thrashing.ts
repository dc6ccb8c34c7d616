import { formatCount } from "../core/text.js";

/** The warning that the command and the proxy print when a report has a `suggestedBudget`. */
export const describeThrashing = (budget: number, suggestedBudget: number): string =>
  `A budget of ${formatCount(budget)} leaves so little room after the system prompt and tools that the history is compacted every few turns. Each compaction breaks the prompt cache, which can cost more than sending the whole history. Give --budget ${Math.ceil(suggestedBudget / 1000)}k or more.`;
