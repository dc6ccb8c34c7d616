import type { Command } from "commander";
import { plural } from "../core/text.js";
import { accessThread, exportBranch } from "../threads/internal.js";
import { flags, threadArgument } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { printJson, warn } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

const HELP: CommandHelp = {
  summary: "Print a whole thread as one request",
  description: `Print a thread's current branch as one JSON request, with nothing cut. threadfold import and
    threadfold fit can read the result. To keep times and metadata too, use threadfold show --json.`,
  examples: ["export work > work.json"],
};

export function addExportCommand(program: Command): void {
  withHelp(program.command("export"), HELP)
    .addArgument(threadArgument())
    .addOption(flags.store())
    .option("--json", "has no effect, because the output is always JSON")
    .action((id: string, { store }: StoreFlags) =>
      withThread(store, id, async (thread) => {
        const { request, omissions } = await accessThread(thread).read(exportBranch);
        printJson(request);
        if (omissions.length > 0)
          warn(
            `${plural(omissions.length, "item")} could not be converted to the thread's format. To see the originals, run threadfold show --json.`,
          );
      }),
    );
}
