import type { Command } from "commander";
import { plural, quoted } from "../core/text.js";
import type { Erased, Memory, Thread } from "../threads/index.js";
import { readText } from "../transcripts/text.js";
import { flags } from "./flags.js";
import { describeDailyLog } from "./print-result.js";
import { withCopies } from "./session-copies.js";
import { printJson, tell, warn } from "./terminal.js";
import { withBytes } from "./with-file.js";
import { type StoreFlags, withThread } from "./with-memory.js";

interface Flags extends StoreFlags {
  readonly text?: string;
  readonly workspace?: string;
}

function describe({ messageCount, summaryCount, dailyLog }: Erased): string {
  const summaries =
    summaryCount > 0 ? `, and removed ${summaryCount === 1 ? "1 summary" : `${summaryCount} summaries`}` : "";
  return `Erased from ${plural(messageCount, "message")}${summaries}.${describeDailyLog(dailyLog)}`;
}

export function addEraseCommand(program: Command): void {
  program
    .command("erase")
    .description("remove a message, or every occurrence of a text, from a thread for good")
    .argument("<thread>", "the thread's id")
    .argument("[handle]", "42 for a message, 42.2 for one of its parts, or 3-57 for a range")
    .option(
      "--text <text>",
      "erase this text instead; - reads it from stdin, which keeps it out of the shell's history",
    )
    .addOption(flags.workspace())
    .addOption(flags.store())
    .option("--json", "print what was erased as JSON")
    // Commander's own error would repeat them, and they may be the rest of a text.
    .allowExcessArguments()
    .action(
      async (id: string, handle: string | undefined, { store, json, text, workspace }: Flags, command: Command) => {
        if ((handle === undefined) === (text === undefined) || command.args.length > 2)
          command.error("Give either a handle or a --text, and put a text that has spaces in quotes.");
        const target = handle ?? {
          text: text === "-" ? (await withBytes(text, readText)).replace(/(?<![\r\n])[\r\n]+$/, "") : (text ?? ""),
        };
        const erase = async (thread: Thread, memory: Memory): Promise<void> => {
          const [, ...copies] = await withCopies(memory, thread, id);
          const erased = { ...(await thread.erase(target)) };
          for (const copy of copies)
            if (handle !== undefined)
              warn(`The same session is in ${quoted(copy.id)}, under other handles. Erase it there too.`);
            else {
              const { messageCount, summaryCount } = await copy.erase(target);
              erased.messageCount += messageCount;
              erased.summaryCount += summaryCount;
            }
          return json ? printJson(erased) : tell(describe(erased));
        };
        await withThread(store, id, erase, { workspace, isStrict: true });
      },
    );
}
