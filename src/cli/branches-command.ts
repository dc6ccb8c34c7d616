import type { Command } from "commander";
import { formatCount } from "../core/text.js";
import { renderLine } from "../formats/render.js";
import type { BranchListing, Thread } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";
import { flags, threadArgument } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson, printStatus, table, timestamp } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

/** One line of each branch's last message. */
const readEndings = (thread: Thread, branches: readonly BranchListing[]): Promise<Map<number, string>> =>
  accessThread(thread).read(async (current) => {
    const records = await current.read(branches.map(({ tip }) => tip).filter((tip) => tip > 0));
    return new Map(records.map((record) => [record.seq, renderLine(current.toMessage(record))]));
  });

const HELP: CommandHelp = {
  summary: "List a thread's branches",
  description: `List a thread's branches, most recently updated first. Editing a message or rewinding starts a new
    branch. A * marks the current one.

    To switch to another branch, pass its tip to threadfold rewind.`,
  examples: ["branches work"],
};

export function addBranchesCommand(program: Command): void {
  withHelp(program.command("branches"), HELP)
    .addArgument(threadArgument())
    .addOption(flags.store())
    .option("--json", "print the branches as JSON")
    .action((id: string, { store, json }: StoreFlags) =>
      withThread(store, id, async (thread) => {
        const branches = await thread.branches();
        if (json) return printJson(branches);
        if (branches.length === 0) return printStatus("The thread has no messages.");
        const endings = await readEndings(thread, branches);
        const rows = branches.map(({ tip, messageCount, updatedAt, isCurrent }) => [
          isCurrent ? "*" : "",
          `#${tip}`,
          formatCount(messageCount),
          timestamp(updatedAt),
          endings.get(tip) ?? "",
        ]);
        print(table([["", "Tip", "Messages", "Updated (UTC)", "Last message"], ...rows], "lrrll"));
      }),
    );
}
