import type { Command } from "commander";
import type { RecallOptions } from "../threads/index.js";
import { flags, parseCount, parseSize, threadArgument } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson, printStatus } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

const HELP: CommandHelp = {
  summary: "Print the original text of a message",
  description: `Print the original text of a message, even if it was clipped, pruned or folded in the context. Digests
    and search results refer to messages by handles such as #42. In a shell, leave out the # or put the handle in
    quotes.`,
  examples: ["recall work 42", "recall work 3-57 --max-tokens 2k"],
};

export function addRecallCommand(program: Command): void {
  withHelp(program.command("recall"), HELP)
    .addArgument(threadArgument())
    .argument("<handle>", "42 for a message, 42.2 for one of its parts, or 3-57 for a range")
    .option("--max-tokens <tokens>", "print one page of at most this many tokens (default: all of the text)", parseSize)
    .option("--offset <characters>", "start at this character (default: 0)", parseCount)
    .addOption(flags.store())
    .option("--json", "print { text, nextOffset, files } as JSON")
    .action((id: string, handle: string, { store, json, ...options }: RecallOptions & StoreFlags) =>
      withThread(store, id, async (thread) => {
        const recalled = await thread.recall(handle, options);
        if (json) return printJson(recalled);
        print(recalled.text);
        if (recalled.nextOffset !== undefined)
          printStatus(`There is more. For the next page, add --offset ${recalled.nextOffset}`);
      }),
    );
}
