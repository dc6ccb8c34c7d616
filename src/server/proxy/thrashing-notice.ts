import { describeThrashing } from "../../request/describe-thrashing.js";
import type { Report } from "../../request/report.js";

/** The suggested budget drifts with each turn, so the warning is repeated only after it has grown by this factor. */
const WORTH_REPEATING = 1.5;

/** Returns a function that warns when a request's budget is too small for the cache to pay. */
export function createThrashingNotifier(
  warn: (message: string) => void,
): (report: Pick<Report, "budget" | "suggestedBudget">) => void {
  let advised = 0;
  return ({ budget, suggestedBudget = 0 }) => {
    if (suggestedBudget <= advised * WORTH_REPEATING) return;
    advised = suggestedBudget;
    warn(describeThrashing(budget, suggestedBudget));
  };
}
