import { type Command, InvalidArgumentError } from "commander";
import { plural } from "../core/text.js";
import { flags } from "./flags.js";
import { printJson, tell } from "./terminal.js";
import { type StoreFlags, withThread } from "./with-memory.js";

function parseSeq(text: string): number {
  const [, digits] = /^#?(\d{1,15})$/.exec(text.trim()) ?? [];
  if (digits === undefined) throw new InvalidArgumentError("Give a message's number, such as 42, or 0 to keep none.");
  return Number(digits);
}

export function addRewindCommand(program: Command): void {
  program
    .command("rewind")
    .description("go back to a message, or switch to the branch that ends with it; nothing is deleted")
    .argument("<thread>", "the thread's id")
    .argument("<seq>", "the last message to keep, on any branch", parseSeq)
    .addOption(flags.store())
    .option("--json", "print { seq, version } as JSON")
    .action((id: string, seq: number, { store, json }: StoreFlags) =>
      withThread(store, id, async (thread) => {
        const rewound = await thread.rewind(seq);
        if (json) return printJson(rewound);
        const { messageCount } = await thread.info();
        tell(
          `The current branch has ${plural(messageCount, "message")}${rewound.seq > 0 ? `, and ends at #${rewound.seq}` : ""}.`,
        );
      }),
    );
}
