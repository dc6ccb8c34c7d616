import type { Command } from "commander";
import type { Policy } from "../compaction/policy.js";
import type { Format } from "../formats/codec.js";
import type { FitResult } from "../request/report.js";
import type { Thread, ThreadUpdate } from "../threads/index.js";
import { accessThread, checkNotEmpty } from "../threads/internal.js";
import { flags } from "./flags.js";
import { printResult } from "./print-result.js";
import { type StoreFlags, withThread } from "./with-memory.js";

interface Flags extends StoreFlags {
  readonly budget?: number;
  readonly model?: string;
  readonly window?: number;
  readonly policy?: Policy;
  readonly to?: Format;
}

/** The request that the thread would have after `update`. Nothing is written. */
function previewWith(thread: Thread, update: ThreadUpdate): Promise<FitResult<unknown>> {
  return accessThread(thread).preview(async (branch, dryRun) => {
    checkNotEmpty(branch, {});
    const { request, report } = await dryRun(branch);
    return { request, report };
  }, update);
}

export function addContextCommand(program: Command): void {
  program
    .command("context")
    .description("print a thread's next request, and its report on stderr; with other settings, nothing is recorded")
    .argument("<thread>", "the thread's id")
    .addOption(flags.budget("the thread's"))
    .addOption(flags.model("the thread's"))
    .addOption(flags.window())
    .addOption(flags.policy())
    .addOption(flags.to())
    .addOption(flags.store())
    .option("--json", "print { request, report } on stdout")
    .action((id: string, { store, json, to, ...settings }: Flags) =>
      withThread(store, id, async (thread) => {
        const isAsSet = to === undefined && Object.keys(settings).length === 0;
        printResult(await (isAsSet ? thread.context() : previewWith(thread, { ...settings, format: to })), json);
      }),
    );
}
