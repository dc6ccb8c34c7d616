import { formatCount, plural } from "../core/text.js";
import { describeThrashing } from "../request/describe-thrashing.js";
import type { Change, FitResult, Report } from "../request/report.js";
import { describeBudgetSource } from "./budget-source.js";
import { printJson, printStatus, table, warn } from "./terminal.js";

/** One row for each reason, because a long log can have the same repair hundreds of times. */
function changeRows(changes: readonly Change[]): string[][] {
  const groups = new Map<string, Change & { count: number }>();
  for (const change of changes) {
    const key = `${change.kind} ${change.reason} ${change.kind === "repair" || change.kind === "omit" ? "" : change.handle}`;
    const group = groups.get(key) ?? { ...change, tokensBefore: 0, tokensAfter: 0, count: 0 };
    const [tokensBefore, tokensAfter] = [
      group.tokensBefore + change.tokensBefore,
      group.tokensAfter + change.tokensAfter,
    ];
    groups.set(key, {
      ...group,
      tokensBefore,
      tokensAfter,
      count: group.count + 1,
      handle: group.count > 0 && group.count < 3 ? `${group.handle}, ${change.handle}` : group.handle,
    });
  }
  return [...groups.values()].map(({ kind, handle, count, tokensBefore, tokensAfter, reason }) => [
    `  ${kind}`,
    count > 3 ? `${handle} and ${formatCount(count - 3)} more` : handle,
    formatCount(tokensBefore),
    "→",
    formatCount(tokensAfter),
    reason,
  ]);
}

function describe({
  tokensBefore,
  tokensAfter,
  budget,
  budgetSource,
  format,
  model,
  compactions,
  changes,
}: Report): string {
  const terms = `budget ${formatCount(budget)}${describeBudgetSource(budgetSource)}; ${format}; ${model ?? "o200k"}`;
  if (changes.length === 0) return `Nothing was cut: ${formatCount(tokensAfter)} tokens (${terms})`;
  const cuts = compactions > 0 ? `, in ${plural(compactions, "compaction")}` : "";
  const headline = `${formatCount(tokensBefore)} → ${formatCount(tokensAfter)} tokens${cuts} (${terms})`;
  return `${headline}\n${table(changeRows(changes), "llrlrl")}`;
}

/** The request goes to stdout and the report to stderr, or with `json` both to stdout. */
export function printResult(result: FitResult<unknown>, json: boolean | undefined): void {
  printJson(json ? result : result.request);
  if (json) return;
  const { budget, suggestedBudget } = result.report;
  printStatus(describe(result.report));
  if (suggestedBudget) warn(describeThrashing(budget, suggestedBudget));
}
