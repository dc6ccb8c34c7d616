import { statSync } from "node:fs";
import { type Command, Option } from "commander";
import { ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { FORMATS, type Format } from "../formats/codec.js";
import type { View } from "../insight/view.js";
import type { ThreadOptions } from "../threads/options.js";
import { importTranscript } from "../transcripts/import-transcript.js";
import { type Detail, drawInspection } from "./draw-inspection.js";
import { flags } from "./flags.js";
import { print, printJson } from "./terminal.js";
import { withFile } from "./with-file.js";
import { type StoreFlags, withMemory } from "./with-memory.js";

interface Flags extends StoreFlags, Detail, Pick<ThreadOptions, "budget" | "model" | "window" | "policy"> {
  readonly format?: Format;
}

async function show(view: View, json: boolean | undefined, detail: Detail): Promise<void> {
  const { forecastOf } = await import("../insight/forecast.js");
  const { inspectionOf } = await import("../insight/inspect.js");
  const { examine } = await import("../insight/quality.js");
  // The drawing is of the request with any due compactions made, so its forecast goes on from there.
  const from = json ? view : { ...view, due: [] };
  const forecast = view.budget === undefined || view.refusal ? undefined : forecastOf(from);
  const findings = { ...(await inspectionOf(view)), ...(await examine(view)), forecast };
  if (json) printJson(findings);
  else print(drawInspection(findings, detail));
}

/** An id may be any text, so one that cannot be a path is no error. */
function isFile(name: string): boolean {
  try {
    return name === "-" || !statSync(name).isDirectory();
  } catch {
    return false;
  }
}

export function addInspectCommand(program: Command): void {
  program
    .command("inspect")
    .description("draw what is in the context of a thread or a file, with its health and issues; nothing is recorded")
    .argument("<thread-or-file>", "a file if there is one of that name, - for stdin, and otherwise a thread's id")
    .addOption(flags.budget("the thread's, or from the model"))
    .addOption(flags.model("its own"))
    .addOption(flags.window())
    .addOption(new Option("--format <format>", "a file's format, or the one in which to see a thread").choices(FORMATS))
    .addOption(flags.policy())
    .option("--messages", "list what became of each message")
    .option("--compactions", "list every compaction, with its cuts and their reasons")
    .addOption(flags.store())
    .option("--json", "print all of it as JSON")
    .action(async (name: string, { store, json, messages, compactions, format: given, ...settings }: Flags) => {
      // Loaded on use, so that the other commands start sooner.
      const { withView } = await import("../insight/view.js");
      const detail = { messages, compactions };
      if (isFile(name))
        return withMemory("memory:", (memory) =>
          withFile(name, given, async (transcript, format) => {
            const thread = await importTranscript(memory, transcript, { ...settings, format });
            const [last] = await thread.messages({ order: "desc", limit: 1 });
            // A file is seen as it was at its last message.
            await withView(thread, (view) => show({ ...view, now: last?.at.getTime() ?? view.now }, json, detail));
          }),
        );
      return withMemory(store, async (memory) => {
        const thread = await memory.getThread(name);
        if (!thread)
          throw new ThreadfoldError(
            "not_found",
            `There is no file ${quoted(name)}, and no thread of that id in this store. Check the path, or run threadfold threads.`,
          );
        await withView(thread, (view) => show(view, json, detail), { update: { ...settings, format: given } });
      });
    });
}
