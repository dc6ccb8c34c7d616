import { type Command, InvalidArgumentError } from "commander";
import { plural } from "../core/text.js";
import type { CleanUp, CleanUpOptions } from "../insight/clean-up.js";
import { flags, threadArgument } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson, printStatus, table } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

function parseHours(text: string): number {
  if (/^\d{0,9}\.?\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a number of hours, such as 24 or 0.5.");
}

function describe({ staleMessages, staleOutputs, duplicates, tokensFreed, operations, executed }: CleanUp): string {
  if (operations.length === 0) return "There is nothing to clean up: no cut would free any tokens.";
  const found = `${plural(staleMessages.length, "stale message")}, ${plural(staleOutputs.length, "stale output")} and ${plural(duplicates.length, "duplicate")}`;
  const freed = plural(tokensFreed, "token");
  return executed
    ? `Found ${found}. The cuts freed ${freed}, and threadfold recall can still print the originals.`
    : `Found ${found}. To make these cuts and free ${freed}, add --execute.`;
}

const HELP: CommandHelp = {
  summary: "Find and cut stale messages and duplicate outputs",
  description: `List the stale messages and duplicate tool outputs in a thread's context. With --execute, cut them
    from the context. The log keeps the originals.`,
  examples: ["cleanup work", "cleanup work --max-age-hours 2 --execute"],
};

export function addCleanupCommand(program: Command): void {
  withHelp(program.command("cleanup"), HELP)
    .addArgument(threadArgument())
    .option("--max-age-hours <hours>", "treat exchanges older than this as stale (default: 24)", parseHours)
    .option("--no-keep-errors", "also cut exchanges that contain an error")
    .option("--execute", "make the cuts (default: only list them)")
    .addOption(flags.store())
    .option("--json", "print the result as JSON")
    .action((id: string, { store, json, ...options }: CleanUpOptions & StoreFlags) =>
      withThread(store, id, async (thread) => {
        const { cleanUp } = await import("../insight/clean-up.js");
        const result = await cleanUp(thread, options);
        if (json) return printJson(result);
        const rows = result.operations.map(({ kind, handle, reason }) => [kind, handle, reason]);
        if (rows.length > 0) print(table(rows, "lll"));
        printStatus(describe(result));
      }),
    );
}
