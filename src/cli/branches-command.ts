import type { Command } from "commander";
import { formatCount } from "../core/text.js";
import { renderLine } from "../formats/render.js";
import type { BranchListing, Thread } from "../threads/index.js";
import { accessThread } from "../threads/internal.js";
import { flags } from "./flags.js";
import { print, printJson, table, tell, timestamp } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

/** One line of each branch's last message. */
const readEndings = (thread: Thread, branches: readonly BranchListing[]): Promise<Map<number, string>> =>
  accessThread(thread).read(async (current) => {
    const records = await current.read(branches.map(({ tip }) => tip).filter((tip) => tip > 0));
    return new Map(records.map((record) => [record.seq, renderLine(current.toMessage(record))]));
  });

export function addBranchesCommand(program: Command): void {
  program
    .command("branches")
    .description("list a thread's branches, the last updated first; rewind switches to one")
    .argument("<thread>", "the thread's id")
    .addOption(flags.store())
    .option("--json", "print them as JSON")
    .action((id: string, { store, json }: StoreFlags) =>
      withThread(store, id, async (thread) => {
        const branches = await thread.branches();
        if (json) return printJson(branches);
        if (branches.length === 0) return tell("The thread has no messages.");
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
