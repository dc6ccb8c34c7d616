import { basename } from "node:path";
import { type Command, Option } from "commander";
import { lacksBudget, ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { FORMATS, type Format } from "../formats/codec.js";
import type { View } from "../insight/view.js";
import type { Thread, ThreadOptions } from "../threads/index.js";
import { findThread } from "../threads/internal.js";
import { importTranscript } from "../transcripts/import-transcript.js";
import { readAgentCompactions } from "./agent-compactions.js";
import { type Detail, drawInspection } from "./draw-inspection.js";
import { flags } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { print, printJson } from "./terminal.js";
import { withFile } from "./with-file.js";
import { isFile, type StoreFlags, withMemory } from "./with-memory.js";

interface Flags extends StoreFlags, Detail, Pick<ThreadOptions, "budget" | "model" | "window" | "policy"> {
  readonly format?: Format;
  readonly open?: boolean;
}

async function show(thread: Thread<unknown>, view: View, json: boolean | undefined, detail: Detail): Promise<void> {
  const { buildForecast: forecastOf } = await import("../insight/forecast.js");
  const { buildInspection: inspectionOf } = await import("../insight/inspect.js");
  const { examine } = await import("../insight/quality.js");
  // The drawing shows the request after any due compactions, so the forecast starts from there.
  const from = json ? view : { ...view, due: [] };
  const forecast = view.budget === undefined || view.refusal ? undefined : forecastOf(from);
  const own = await readAgentCompactions(thread);
  const agentCompactions = own.length > 0 ? own : undefined;
  const findings = { ...(await inspectionOf(view)), ...(await examine(view)), forecast, agentCompactions };
  if (json) printJson(findings);
  else print(drawInspection(findings, detail));
}

// Modules that only this command needs are imported on demand, so that other commands start faster.
function inspectFile(
  name: string,
  { store: _store, json, open, messages, compactions, format: given, ...settings }: Flags,
) {
  return withMemory("memory:", (memory) =>
    withFile(name, given, async (transcript, format) => {
      const thread = await importTranscript(memory, transcript, {
        ...settings,
        format,
        id: basename(name),
        project: "files",
      });
      // Ages are measured from the file's last message, not from now.
      const [last] = await thread.messages({ order: "desc", limit: 1 });
      const now = last?.at.getTime() ?? Date.now();
      if (!open) {
        const { withView } = await import("../insight/view.js");
        return withView(thread, (view) => show(thread, { ...view, now }, json, { messages, compactions }));
      }
      // Plans and stores the compactions once, here. If the budget is missing or too small, the page reports that.
      await thread.context().catch((error) => lacksBudget(error) || Promise.reject(error));
      await (await import("./open-page.js")).openPage(memory, thread.id, now);
    }),
  );
}

function inspectThread(id: string, { store, json, open, messages, compactions, ...update }: Flags) {
  return withMemory(store, async (memory) => {
    const thread = await findThread(memory, id);
    if (!thread)
      throw new ThreadfoldError(
        "not_found",
        `There is no file ${quoted(id)}, and no thread of that id in this store. Check the path, or run threadfold threads.`,
      );
    if (!open) {
      const { withView } = await import("../insight/view.js");
      return withView(thread, (view) => show(thread, view, json, { messages, compactions }), { update });
    }
    const [flag] = Object.keys(update);
    if (flag)
      throw new ThreadfoldError(
        "invalid_config",
        `The page shows a thread with its stored settings, so they cannot be changed. Leave out --${flag}, or --open.`,
      );
    await (await import("./open-page.js")).openPage(memory, id);
  });
}

const HELP: CommandHelp = {
  summary: "Show what the model would see, and what was cut",
  description: `Show what fills the context of a thread or a file, what was cut and why, and any issues worth fixing.
    Nothing is stored or changed.`,
  examples: ["inspect session.jsonl --budget 32k", "inspect work --messages", "inspect work --open"],
};

export function addInspectCommand(program: Command): void {
  withHelp(program.command("inspect"), HELP)
    .argument("<thread-or-file>", "a file, - for stdin, or a thread's id; a file wins if both exist")
    .addOption(flags.budget("the thread's budget, or from the model's window"))
    .addOption(flags.model("the model of the thread or file"))
    .addOption(flags.window())
    .addOption(
      new Option(
        "--format <format>",
        "the file's format, or the format to show a thread in (default: detected)",
      ).choices(FORMATS),
    )
    .addOption(flags.policy())
    .option("--messages", "list each message as whole, clipped, pruned or folded")
    .option("--compactions", "list every compaction, with its cuts and their reasons")
    .addOption(new Option("--open", "open it in your browser instead").conflicts(["json", "messages", "compactions"]))
    .addOption(flags.store())
    .option("--json", "print everything as JSON")
    .action((name: string, given: Flags) => (isFile(name) ? inspectFile(name, given) : inspectThread(name, given)));
}
