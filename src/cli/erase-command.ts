import type { Command } from "commander";
import { plural, quoted } from "../core/text.js";
import type { Erased, Memory, Thread } from "../threads/index.js";
import { readText } from "../transcripts/text.js";
import { describeDailyLog } from "./describe-daily-log.js";
import { flags } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { listSessionCopies } from "./session-copies.js";
import { printJson, printStatus, warn } from "./terminal.js";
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

const HELP: CommandHelp = {
  summary: "Permanently remove a message or a secret from a thread",
  description: `Permanently remove a message, or every occurrence of a text such as a password, from a thread. This
    cannot be undone.`,
  examples: ["erase work 42", "erase work --text - < secret.txt"],
};

export function addEraseCommand(program: Command): void {
  withHelp(program.command("erase"), HELP)
    .argument("<thread>", "the thread's id")
    .argument("[handle]", "42 for a message, 42.2 for one of its parts, or 3-57 for a range")
    .option(
      "--text <text>",
      "erase this text instead of a handle; - reads it from stdin, which keeps it out of your shell's history",
    )
    .addOption(flags.workspace())
    .addOption(flags.store())
    .option("--json", "print what was erased as JSON")
    // Commander's own error would print the extra arguments, which may be the rest of an unquoted secret.
    .allowExcessArguments()
    .action(
      async (id: string, handle: string | undefined, { store, json, text, workspace }: Flags, command: Command) => {
        if ((handle === undefined) === (text === undefined) || command.args.length > 2)
          command.error("Give either a handle or a --text, and put a text that has spaces in quotes.");
        const target = handle ?? {
          text: text === "-" ? (await withBytes(text, readText)).replace(/(?<![\r\n])[\r\n]+$/, "") : (text ?? ""),
        };
        const erase = async (thread: Thread, memory: Memory): Promise<void> => {
          const [, ...copies] = await listSessionCopies(memory, thread, id);
          const erased = { ...(await thread.erase(target)) };
          for (const copy of copies)
            if (handle !== undefined)
              warn(
                `The same session is in ${quoted(copy.id)}, where its messages have different handles. Erase it there too.`,
              );
            else {
              const { messageCount, summaryCount } = await copy.erase(target);
              erased.messageCount += messageCount;
              erased.summaryCount += summaryCount;
            }
          return json ? printJson(erased) : printStatus(describe(erased));
        };
        await withThread(store, id, erase, { workspace, isStrict: true });
      },
    );
}
