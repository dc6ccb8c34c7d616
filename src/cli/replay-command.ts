import type { Command } from "commander";
import { dollars, formatCount, percent, plural } from "../core/text.js";
import type { FitOptions } from "../fit/options.js";
import type { Rates } from "../replay/prices.js";
import { type Replay, replay, STRATEGIES, type Totals } from "../replay/replay.js";
import { describeBudgetSource } from "./budget-source.js";
import { fileArgument, flags } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson, table } from "./terminal.js";
import { withFile } from "./with-file.js";

const TITLES = ["threadfold", "Sliding window", "Nothing cut"];

function callTable({ calls }: Replay): string {
  const rows = calls.map((call) => [
    `#${call.seq}`,
    ...STRATEGIES.flatMap((strategy) => {
      const { tokens, cachedTokens, price } = call[strategy];
      return [formatCount(tokens), percent(cachedTokens, tokens), dollars(price)];
    }),
  ]);
  return table([["Reply", ...TITLES.flatMap((title) => [title, "cached", "price"])], ...rows], "lrrrrrrrrr");
}

function summary({ calls, budget, budgetSource, prices, totals }: Replay): string {
  const row = (label: string, cell: (total: Totals) => string) => [
    label,
    ...STRATEGIES.map((strategy) => cell(totals[strategy])),
  ];
  const rows = [
    ["", ...TITLES],
    row("Tokens sent", ({ tokens }) => formatCount(tokens)),
    row("Largest request", ({ largestRequest }) => formatCount(largestRequest)),
    row("Cache hits", ({ cachedTokens, tokens }) => percent(cachedTokens, tokens)),
    row("Cache breaks", ({ cacheBreaks }) => formatCount(cacheBreaks)),
    row("Price of input", ({ price }) => dollars(price)),
  ];
  return `${plural(calls.length, "call")} at a budget of ${formatCount(budget)} tokens${describeBudgetSource(budgetSource)}\n\n${table(rows, "lrrr")}\n\nAt ${prices}.`;
}

interface Flags extends FitOptions {
  readonly json?: boolean;
  readonly calls?: boolean;
  readonly prices?: Rates;
}

const HELP: CommandHelp = {
  summary: "Estimate what a conversation would cost with threadfold",
  description: `Rebuild the request before each recorded reply, and compare the cost of three approaches: threadfold,
    a sliding window, and cutting nothing. No model is called.

    Only input tokens are priced, and the prompt cache is assumed never to expire.`,
  examples: ["replay session.jsonl --budget 32k", "replay session.jsonl --budget 32k --prices 3.75,0.30 --calls"],
};

export function addReplayCommand(program: Command): void {
  withHelp(program.command("replay"), HELP)
    .addArgument(fileArgument())
    .addOption(flags.budget())
    .addOption(flags.model())
    .addOption(flags.window())
    .addOption(flags.format())
    .addOption(flags.policy())
    .addOption(flags.prices())
    .option("--calls", "list every call, as well as the totals")
    .option("--json", "print every call and the totals as JSON")
    .action((path: string, { json, calls, prices, ...options }: Flags) =>
      withFile(path, options.format, async ({ input }, format) => {
        const result = await replay(input, { ...options, format }, prices);
        if (json) printJson(result);
        else print(calls ? `${callTable(result)}\n\n${summary(result)}` : summary(result));
      }),
    );
}
