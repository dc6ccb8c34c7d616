import { type Command, Option } from "commander";
import type { Policy } from "../compaction/policy.js";
import type { Format } from "../formats/codec.js";
import { requestAt } from "../insight/request-at.js";
import type { FitResult } from "../request/report.js";
import type { Thread, ThreadUpdate } from "../threads/index.js";
import { accessThread, checkNotEmpty } from "../threads/internal.js";
import { flags, parseCount, threadArgument } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { printResult } from "./print-result.js";
import { warn } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

interface Flags extends StoreFlags {
  readonly budget?: number;
  readonly model?: string;
  readonly window?: number;
  readonly policy?: Policy;
  readonly to?: Format;
  readonly at?: number;
}

/** The request that the thread would have after `update`. Nothing is written. */
function previewWith(thread: Thread, update: ThreadUpdate): Promise<FitResult<unknown>> {
  return accessThread(thread).preview(async (branch, dryRun) => {
    checkNotEmpty(branch, {});
    const { request, report } = await dryRun(branch);
    return { request, report };
  }, update);
}

async function printPast(thread: Thread, seq: number, json: boolean | undefined): Promise<void> {
  const result = await requestAt(thread, seq);
  printResult(result, json);
  if (json) return;
  if (result.isReconstruction)
    warn(
      "This is a reconstruction. No request was recorded for this reply, so it shows what threadfold would have sent.",
    );
  for (const { description } of result.missing ?? []) warn(description);
}

const HELP: CommandHelp = {
  summary: "Print a thread's next request, or a past one",
  description: `Print the request that the thread would send next as JSON on stdout, and a report of what was cut on
    stderr.

    If a compaction is due, it is stored. With --at, --budget, --model, --window, --policy or --to, nothing is stored.`,
  examples: ["context work > request.json", "context work --budget 8k", "context work --at 42"],
};

export function addContextCommand(program: Command): void {
  withHelp(program.command("context"), HELP)
    .addArgument(threadArgument())
    .addOption(
      new Option("--at <seq>", "print the request that led to the reply with this number")
        .argParser((text) => parseCount(text.replace(/^#/, "")))
        .conflicts(["budget", "model", "window", "policy", "to"]),
    )
    .addOption(flags.budget("the thread's budget"))
    .addOption(flags.model("the thread's model"))
    .addOption(flags.window())
    .addOption(flags.policy())
    .addOption(flags.to())
    .addOption(flags.store())
    .option("--json", "print { request, report } as JSON on stdout")
    .action((id: string, { store, json, to, at, ...settings }: Flags) =>
      withThread(store, id, async (thread) => {
        if (at !== undefined) return printPast(thread, at, json);
        const isAsSet = to === undefined && Object.keys(settings).length === 0;
        printResult(await (isAsSet ? thread.context() : previewWith(thread, { ...settings, format: to })), json);
      }),
    );
}
