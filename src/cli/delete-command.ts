import type { Command } from "commander";
import { ignoreDamage } from "../core/errors.js";
import { plural, quoted } from "../core/text.js";
import type { Memory } from "../threads/index.js";
import { findThread } from "../threads/internal.js";
import { describeDailyLog } from "./describe-daily-log.js";
import { flags } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { listSessionCopies } from "./session-copies.js";
import { printJson, printStatus, warn } from "./terminal.js";
import { noSuchThread, type StoreFlags, withMemory } from "./with-memory.js";

interface Flags extends StoreFlags {
  readonly project?: string;
  readonly workspace?: string;
}

const HELP: CommandHelp = {
  summary: "Permanently delete a thread or a project",
  description: `Permanently delete a thread, or all the threads and values of a project. This cannot be undone.`,
  examples: ["delete work", "delete --project experiments"],
};

export function addDeleteCommand(program: Command): void {
  withHelp(program.command("delete"), HELP)
    .argument("[thread]", "the thread's id")
    .option(
      "--project <name>",
      "delete this whole project, or, with a thread, delete that thread only if it is in this project",
    )
    .addOption(flags.workspace())
    .addOption(flags.store())
    .option("--json", "print how many threads were deleted as JSON")
    .action((thread: string | undefined, { store, json, project, workspace }: Flags, command: Command) => {
      const target = thread === undefined ? project !== undefined && { project } : { thread, project };
      if (!target) command.error("Name a thread or a --project to delete.");
      const remove = async (memory: Memory): Promise<void> => {
        // A damaged thread cannot be opened, and is deleted by its whole id.
        const found =
          thread === undefined
            ? undefined
            : await findThread(memory, thread, { project, isStrict: true }).catch(ignoreDamage);
        const [, ...copies] =
          (found && (await listSessionCopies(memory, found, thread ?? "").catch(ignoreDamage))) ?? [];
        // The copies are deleted first, so that an interrupted deletion can be run again.
        let more = 0;
        for (const { id } of copies) more += (await memory.delete({ thread: id })).threads;
        const own = await memory.delete(found ? { thread: found.id, project } : target);
        const deleted = { ...own, threads: own.threads + more };
        if (thread !== undefined && deleted.threads === 0 && !deleted.dailyLog) throw noSuchThread(thread);
        if (project !== undefined && thread === undefined && deleted.threads === 0)
          warn(`The project ${quoted(project)} had no threads. To check its name, run threadfold threads.`);
        if (json) printJson(deleted);
        else
          printStatus(
            `Deleted ${plural(deleted.threads, "thread")}${found && found.id !== thread ? `: ${quoted(found.id)}` : ""}.${describeDailyLog(deleted.dailyLog)}`,
          );
      };
      return withMemory(store, remove, { workspace });
    });
}
