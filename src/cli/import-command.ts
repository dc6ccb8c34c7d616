import type { Command } from "commander";
import { ThreadfoldError } from "../core/errors.js";
import type { Memory } from "../threads/index.js";
import { checkThreadOptions } from "../threads/internal.js";
import { AGENT_FOLDERS } from "../transcripts/files/agent-folders.js";
import { isCollection, listFiles } from "../transcripts/files/list-files.js";
import type { ImportOptions } from "../transcripts/import-session.js";
import { NoConversation } from "../transcripts/plain-input.js";
import { flags } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { printReport, printSingleReport } from "./import-report.js";
import { Importer } from "./importer.js";
import { startProgress } from "./progress.js";
import { countBytes, type ReadResult, readFiles } from "./read-files.js";
import { print, printJson } from "./terminal.js";
import { PROGRESS_FROM_BYTES } from "./with-file.js";
import { type StoreFlags, withMemoryToWrite } from "./with-memory.js";

const hasNoConversation = (reading: ReadResult): boolean =>
  reading.isDiscovered && "error" in reading && reading.error instanceof NoConversation;

/** Reads only as far as needed to tell whether there is exactly one conversation. */
async function findOnly(
  readings: AsyncGenerator<ReadResult>,
): Promise<{ only?: ReadResult; all: AsyncIterable<ReadResult> }> {
  const read: ReadResult[] = [];
  const candidates: ReadResult[] = [];
  while (candidates.length < 2) {
    const { done, value } = await readings.next();
    if (done) break;
    read.push(value);
    if (!hasNoConversation(value)) candidates.push(value);
  }
  async function* all() {
    try {
      yield* read.splice(0);
      yield* readings;
    } finally {
      await readings.return(undefined);
    }
  }
  return { only: candidates.length === 1 ? candidates[0] : undefined, all: all() };
}

async function importFiles(memory: Memory, names: readonly string[], options: ImportOptions, json?: boolean) {
  const files = await listFiles(names);
  const isOneFile = names.length === 1 && !(await isCollection(names[0] ?? ""));
  const bytes = countBytes(files);
  const progress = await startProgress("Importing", files.length > 1 || bytes >= PROGRESS_FROM_BYTES ? bytes : 0);
  const readings = readFiles(files, progress);
  try {
    const { only, all } = await findOnly(readings);
    if (!only && options.id !== undefined)
      throw new ThreadfoldError(
        "invalid_config",
        "--id names one thread, but these files are not exactly one conversation. Leave out --id, and each conversation gets its own id.",
      );
    const isOne = only && (isOneFile || options.id !== undefined);
    const importer = new Importer(memory, options, progress);
    await (isOne ? importer.importOne(only) : importer.importAll(all));
    progress.stop();
    const { report } = importer;
    const [own] = report.threads;
    if (isOne && own) {
      if (json)
        printJson({ ...(await (await memory.getThread(own.id))?.info()), outcome: own.outcome, added: own.added });
      else print(own.id);
      return printSingleReport(report);
    }
    printReport(report, json);
    if (report.failed.length > 0 || report.threads.length + report.deleted.length === 0) process.exitCode = 1;
  } finally {
    progress.stop();
    await readings.return(undefined);
  }
}

const HELP: CommandHelp = {
  summary: "Store logs and saved conversations as threads",
  description: `Store conversations as threads, and print their ids. It reads the logs of coding agents, ChatGPT
    exports, request bodies and arrays of messages. It never changes the files.

    You can import a log again at any time: only its new messages are added.`,
  examples: ["import claude codex", "import chatgpt-export.zip", "import session.jsonl --id work --budget 32k"],
};

export function addImportCommand(program: Command): void {
  withHelp(program.command("import"), HELP)
    .argument(
      "<sources...>",
      `files, folders, - for stdin, or the name of an agent to import all its logs: ${[...AGENT_FOLDERS.keys()].join(", ")}`,
    )
    .option(
      "--id <id>",
      "the thread's id, if there is only one conversation (default: the session's id, or a new UUID)",
    )
    .option(
      "--project <name>",
      'the project to put the threads in (default: the folder where the agent ran, or "default")',
    )
    .option("--include-deleted", "import a conversation again even if its thread was deleted or has expired")
    .addOption(flags.budget())
    .addOption(flags.model())
    .addOption(flags.window())
    .addOption(flags.format())
    .addOption(flags.policy())
    .addOption(flags.ttl("each thread"))
    .addOption(flags.store())
    .option("--json", "print JSON: the thread's details, or a report if there are several threads")
    .action((names: string[], { store, json, includeDeleted, ...options }: ImportOptions & StoreFlags) => {
      checkThreadOptions(options);
      return withMemoryToWrite(store, (memory) => importFiles(memory, names, { ...options, includeDeleted }, json));
    });
}
