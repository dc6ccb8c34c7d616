import { type Command, InvalidArgumentError } from "commander";
import { plural } from "../core/text.js";
import { flags, threadArgument } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { printJson, printStatus } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

function parseSeq(text: string): number {
  const [, digits] = /^#?(\d{1,15})$/.exec(text.trim()) ?? [];
  if (digits === undefined) throw new InvalidArgumentError("Give a message's number, such as 42, or 0 to keep none.");
  return Number(digits);
}

const HELP: CommandHelp = {
  summary: "Go back to an earlier message, or switch branch",
  description: `Make the thread continue from the given message. Nothing is deleted: later messages stay on their own
    branch.

    To switch to another branch, give the tip that threadfold branches lists for it.`,
  examples: ["rewind work 42"],
};

export function addRewindCommand(program: Command): void {
  withHelp(program.command("rewind"), HELP)
    .addArgument(threadArgument())
    .argument("<seq>", "the number of the last message to keep, on any branch", parseSeq)
    .addOption(flags.store())
    .option("--json", "print { seq, version } as JSON")
    .action((id: string, seq: number, { store, json }: StoreFlags) =>
      withThread(store, id, async (thread) => {
        const rewound = await thread.rewind(seq);
        if (json) return printJson(rewound);
        const { messageCount } = await thread.info();
        printStatus(
          `The current branch has ${plural(messageCount, "message")}${rewound.seq > 0 ? `, and ends at #${rewound.seq}` : ""}.`,
        );
      }),
    );
}
