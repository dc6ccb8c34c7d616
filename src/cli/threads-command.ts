import type { Command } from "commander";
import { toJsonText } from "../core/json.js";
import { abbreviate, formatCount, oneLine, quoted } from "../core/text.js";
import type { ListOptions, ThreadListing } from "../threads/index.js";
import { flags } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson, printStatus, table, timestamp, warn } from "./terminal.js";
import { type StoreFlags, withMemory } from "./with-memory.js";

const toRow = ({ id, project, messageCount, updatedAt, metadata }: ThreadListing): string[] => [
  oneLine(id),
  oneLine(project),
  formatCount(messageCount),
  timestamp(updatedAt),
  Object.keys(metadata).length > 0 ? abbreviate(toJsonText(metadata), 60) : "",
];

const HELP: CommandHelp = {
  summary: "List the stored threads",
  description: `List the threads in the store, most recently updated first.`,
  examples: ["threads", "threads --project support --limit 10", "threads --store sqlite:chat.db"],
};

export function addThreadsCommand(program: Command): void {
  withHelp(program.command("threads"), HELP)
    .option("--project <name>", "list only the threads of this project")
    .addOption(flags.limit("50"))
    .option("--cursor <cursor>", "list the next page, using the cursor that the last page printed")
    .addOption(flags.store())
    .option("--json", "print { threads, cursor } as JSON")
    .action(({ store, json, ...options }: ListOptions & StoreFlags) =>
      withMemory(store, async (memory) => {
        const page = await memory.listThreads(options);
        if (json) return printJson(page);
        for (const { reason } of page.unreadable ?? []) warn(reason);
        if (page.threads.length === 0 && !page.unreadable)
          return printStatus(
            options.project === undefined
              ? "There are no threads. To make one, run threadfold import FILE."
              : `There are no threads in the project ${quoted(options.project)}. To list every project's threads, leave out --project.`,
          );
        print(
          table([["Thread", "Project", "Messages", "Updated (UTC)", "Metadata"], ...page.threads.map(toRow)], "llrll"),
        );
        if (page.cursor) printStatus(`There are more threads. For the next page, add --cursor ${page.cursor}`);
      }),
    );
}
