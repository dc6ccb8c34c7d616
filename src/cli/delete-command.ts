import type { Command } from "commander";
import { plural } from "../core/text.js";
import { flags } from "./flags.js";
import { printJson, tell } from "./terminal.js";
import { noSuchThread, type StoreFlags, withMemory } from "./with-memory.js";

export function addDeleteCommand(program: Command): void {
  program
    .command("delete")
    .description("delete a thread, or a project's threads and values, for good")
    .argument("[thread]", "the thread's id")
    .option("--project <name>", "delete this whole project instead")
    .addOption(flags.store())
    .option("--json", "print how many threads were deleted as JSON")
    .action(
      (thread: string | undefined, { store, json, project }: StoreFlags & { project?: string }, command: Command) => {
        const target =
          thread === undefined ? project !== undefined && { project } : project === undefined && { thread };
        if (!target) command.error("Name either a thread or a --project.");
        return withMemory(store, async (memory) => {
          const deleted = await memory.delete(target);
          if (thread !== undefined && deleted.threads === 0) throw noSuchThread(thread);
          if (json) printJson(deleted);
          else tell(`Deleted ${plural(deleted.threads, "thread")}.`);
        });
      },
    );
}
