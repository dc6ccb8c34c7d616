import { formatCount } from "../core/text.js";
import type { BudgetSource } from "../tokens/models.js";

/** A phrase to print after a budget, saying where it came from. It is empty if the user set the budget. */
export function describeBudgetSource(source: BudgetSource | undefined): string {
  switch (source?.kind) {
    case undefined:
    case "budget":
      return "";
    case "window":
      return `, from the given window of ${formatCount(source.window)}`;
    case "model":
      return `, from the model's window of ${formatCount(source.window)}`;
    case "inherited":
      return `, assuming ${source.from}'s window of ${formatCount(source.window)}`;
    case "overflow":
      return ", lowered after an overflow";
  }
}
