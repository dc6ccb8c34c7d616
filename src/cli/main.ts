#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { hasCode, messageOf } from "../core/errors.js";
import { addBranchesCommand } from "./branches-command.js";
import { addCheckCommand } from "./check-command.js";
import { addCleanupCommand } from "./cleanup-command.js";
import { addCompactCommand } from "./compact-command.js";
import { addContextCommand } from "./context-command.js";
import { addCountCommand } from "./count-command.js";
import { addDeleteCommand } from "./delete-command.js";
import { addEraseCommand } from "./erase-command.js";
import { addExportCommand } from "./export-command.js";
import { addFitCommand } from "./fit-command.js";
import { type CommandHelp, withHelp } from "./help.js";
import { addImportCommand } from "./import-command.js";
import { addInspectCommand } from "./inspect-command.js";
import { addMcpCommand } from "./mcp-command.js";
import { addRecallCommand } from "./recall-command.js";
import { addReplayCommand } from "./replay-command.js";
import { addRewindCommand } from "./rewind-command.js";
import { addRunCommand } from "./run-command.js";
import { addSearchCommand } from "./search-command.js";
import { addServeCommand } from "./serve-command.js";
import { addShowCommand } from "./show-command.js";
import { addSnapshotCommand } from "./snapshot-command.js";
import { printStatus } from "./terminal.js";
import { addThreadsCommand } from "./threads-command.js";
import { addValuesCommand } from "./values-command.js";

const EXIT = { failedJob: 1, wrongUsage: 2 };

const HELP: CommandHelp = {
  summary: "Keep long LLM conversations within a token budget",
  description: `threadfold keeps everything said in an LLM conversation, and sends the model only what fits in a token
    budget. Older messages are replaced by a short digest, and the originals can still be searched and recalled.

    A thread is a stored conversation. For a command's options and examples, run threadfold COMMAND --help.`,
  examples: [
    "run -- claude",
    "inspect session.jsonl --budget 32k",
    "serve --upstream https://api.openai.com --budget 32k",
  ],
};

const GROUPS = {
  "Files:": [addFitCommand, addCountCommand, addCheckCommand, addReplayCommand, addInspectCommand],
  "Agents and servers:": [addRunCommand, addServeCommand, addMcpCommand],
  "Reading threads:": [
    addThreadsCommand,
    addShowCommand,
    addSearchCommand,
    addRecallCommand,
    addContextCommand,
    addBranchesCommand,
    addExportCommand,
  ],
  "Changing threads:": [
    addImportCommand,
    addCompactCommand,
    addCleanupCommand,
    addRewindCommand,
    addSnapshotCommand,
    addValuesCommand,
    addEraseCommand,
    addDeleteCommand,
  ],
};

const { version } = createRequire(import.meta.url)("../../package.json");
const program = withHelp(new Command("threadfold"), HELP)
  .usage("<command> [options]")
  .version(version, "-V, --version", "print the version")
  .helpOption("-h, --help", "print this help")
  .helpCommand("help [command]", "Print a command's help")
  .exitOverride()
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .configureOutput({ outputError: (text) => printStatus(`threadfold: ${text.replace(/^error: /, "").trimEnd()}`) });
for (const [heading, commands] of Object.entries(GROUPS)) {
  program.commandsGroup(heading);
  for (const add of commands) add(program);
}

// A reader such as `head` may close the pipe early, which is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") printStatus(`threadfold: The output could not be written: ${error.message}`);
  process.exit(error.code === "EPIPE" ? undefined : EXIT.failedJob);
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.wrongUsage;
  else {
    printStatus(`threadfold: ${messageOf(error)}`);
    process.exitCode = hasCode(error, "invalid_config") ? EXIT.wrongUsage : EXIT.failedJob;
  }
}
