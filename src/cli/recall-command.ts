import type { Command } from "commander";
import type { RecallOptions } from "../threads/index.js";
import { flags, parseCount, parseSize } from "./flags.js";
import { print, printJson, tell } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

export function addRecallCommand(program: Command): void {
  program
    .command("recall")
    .description("print the original for a handle")
    .argument("<thread>", "the thread's id")
    .argument("<handle>", "42 for a message, 42.2 for one of its parts, or 3-57 for a range; quote any #")
    .option("--max-tokens <tokens>", "print one page of this size", parseSize)
    .option("--offset <characters>", "start the page here", parseCount)
    .addOption(flags.store())
    .option("--json", "print { text, nextOffset, files } as JSON")
    .action((id: string, handle: string, { store, json, ...options }: RecallOptions & StoreFlags) =>
      withThread(store, id, async (thread) => {
        const recalled = await thread.recall(handle, options);
        if (json) return printJson(recalled);
        print(recalled.text);
        if (recalled.nextOffset !== undefined) tell(`There is more. Go on with --offset ${recalled.nextOffset}`);
      }),
    );
}
