import type { Command } from "commander";
import { flags } from "./flags.js";
import { print, printJson, table, tell } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

export function addSearchCommand(program: Command): void {
  program
    .command("search")
    .description("search a thread's messages, the best first")
    .argument("<thread>", "the thread's id")
    .argument("<query...>", "words, a path or an id")
    .addOption(flags.limit("10"))
    .addOption(flags.store())
    .option("--json", "print the hits as JSON")
    .action((id: string, words: string[], { store, json, limit }: StoreFlags & { limit?: number }) =>
      withThread(store, id, async (thread) => {
        const hits = await thread.search(words.join(" "), { limit });
        if (json) printJson(hits);
        else if (hits.length === 0) tell("Nothing matches.");
        else
          print(
            table(
              hits.map(({ handle, score, excerpt }) => [handle, score.toFixed(1), excerpt]),
              "rrl",
            ),
          );
      }),
    );
}
