import type { Command } from "commander";
import { ignoreDamage } from "../core/errors.js";
import { plural, quoted } from "../core/text.js";
import type { Memory } from "../threads/index.js";
import { findThread, noSuchThread } from "../threads/internal.js";
import { flags } from "./flags.js";
import { describeDailyLog } from "./print-result.js";
import { withCopies } from "./session-copies.js";
import { printJson, tell } from "./terminal.js";
import { type StoreFlags, withMemory } from "./with-memory.js";

interface Flags extends StoreFlags {
  readonly project?: string;
  readonly workspace?: string;
}

export function addDeleteCommand(program: Command): void {
  program
    .command("delete")
    .description("delete a thread, or a project's threads and values, for good")
    .argument("[thread]", "the thread's id")
    .option("--project <name>", "the project that the thread must be in; with no thread, delete this whole project")
    .addOption(flags.workspace())
    .addOption(flags.store())
    .option("--json", "print how many threads were deleted as JSON")
    .action((thread: string | undefined, { store, json, project, workspace }: Flags, command: Command) => {
      const target = thread === undefined ? project !== undefined && { project } : { thread, project };
      if (!target) command.error("Name a thread or a --project.");
      const remove = async (memory: Memory): Promise<void> => {
        // A damaged thread cannot be opened, and is deleted by its whole id.
        const found =
          thread === undefined
            ? undefined
            : await findThread(memory, thread, { project, isStrict: true }).catch(ignoreDamage);
        const [, ...copies] = (found && (await withCopies(memory, found, thread ?? "").catch(ignoreDamage))) ?? [];
        // They go first, so that a deletion which is cut short can be run again.
        let more = 0;
        for (const { id } of copies) more += (await memory.delete({ thread: id })).threads;
        const own = await memory.delete(found ? { thread: found.id, project } : target);
        const deleted = { ...own, threads: own.threads + more };
        if (thread !== undefined && deleted.threads === 0 && !deleted.dailyLog) throw noSuchThread(thread);
        if (json) printJson(deleted);
        else
          tell(
            `Deleted ${plural(deleted.threads, "thread")}${found && found.id !== thread ? `: ${quoted(found.id)}` : ""}.${describeDailyLog(deleted.dailyLog)}`,
          );
      };
      return withMemory(store, remove, { workspace });
    });
}
