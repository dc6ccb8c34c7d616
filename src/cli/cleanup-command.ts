import { type Command, InvalidArgumentError } from "commander";
import { plural } from "../core/text.js";
import type { CleanUp, CleanUpOptions } from "../insight/clean-up.js";
import { flags } from "./flags.js";
import { print, printJson, table, tell } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

function parseHours(text: string): number {
  if (/^\d{0,9}\.?\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a number of hours, such as 24 or 0.5.");
}

function describe({ staleMessages, staleOutputs, duplicates, tokensFreed, operations, executed }: CleanUp): string {
  if (operations.length === 0) return "There is nothing whose removal would free any tokens.";
  const found = `${plural(staleMessages.length, "stale message")}, ${plural(staleOutputs.length, "stale output")} and ${plural(duplicates.length, "duplicate")}`;
  const freed = plural(tokensFreed, "token");
  return executed
    ? `Found ${found}. The cuts freed ${freed}, and threadfold recall still gives the originals.`
    : `Found ${found}. To make these cuts and free ${freed}, add --execute.`;
}

export function addCleanupCommand(program: Command): void {
  program
    .command("cleanup")
    .description("list the stale messages and duplicate outputs in a thread's context, and with --execute cut them")
    .argument("<thread>", "the thread's id")
    .option("--max-age-hours <hours>", "older exchanges are stale (default: 24)", parseHours)
    .option("--no-keep-errors", "cut exchanges that hold an error too")
    .option("--execute", "record the cuts as a compaction")
    .addOption(flags.store())
    .option("--json", "print the result as JSON")
    .action((id: string, { store, json, ...options }: CleanUpOptions & StoreFlags) =>
      withThread(store, id, async (thread) => {
        const { cleanUp } = await import("../insight/clean-up.js");
        const result = await cleanUp(thread, options);
        if (json) return printJson(result);
        const rows = result.operations.map(({ kind, handle, reason }) => [kind, handle, reason]);
        if (rows.length > 0) print(table(rows, "lll"));
        tell(describe(result));
      }),
    );
}
