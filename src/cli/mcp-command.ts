import { realpathSync } from "node:fs";
import { type Command, Option } from "commander";
import { hasCode, ignoreNotFound, messageOf, ThreadfoldError } from "../core/errors.js";
import type { ConsultSettings } from "../mcp/consult.js";
import type { ProjectHistory } from "../mcp/recall-tool.js";
import { createToken } from "../server/token.js";
import { httpSummarizer } from "../summaries/http-summarizer.js";
import type { Memory } from "../threads/index.js";
import { defaultBudget, windowOf } from "../tokens/models.js";
import { flags, parseSize, within } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import { printStatus, stopSignal, warn } from "./terminal.js";
import { withMemory, withMemoryToWrite } from "./with-memory.js";

interface Flags {
  readonly project?: string;
  readonly modelUrl?: string;
  readonly model?: string;
  readonly budget?: number;
  readonly window?: number;
  readonly maxOutputTokens?: number;
  readonly maxTurns: number;
  readonly ttlSeconds?: number;
  readonly root?: string;
  readonly port?: number;
  readonly token?: string;
  readonly store?: string;
}

/** Enough for a reasoning model to think and answer, and no more than most servers allow. */
const MAX_OUTPUT_TOKENS = 8192;
const OUTPUT_SHARE = 0.25;

/** The flags that mean nothing without a model. */
const CONSULT_FLAGS = ["modelUrl", "model", "root", "maxTurns", "ttlSeconds", "budget", "window", "maxOutputTokens"];

async function setUpConsult(given: Flags, baseUrl: string, model: string): Promise<Omit<ConsultSettings, "memory">> {
  const { window, maxTurns, ttlSeconds } = given;
  const ask = httpSummarizer({ baseUrl, model, apiKey: process.env.THREADFOLD_MODEL_KEY });
  const size = window ?? (await windowOf(model)) ?? given.budget ?? Number.POSITIVE_INFINITY;
  const { maxOutputTokens = Math.min(MAX_OUTPUT_TOKENS, Math.ceil(size * OUTPUT_SHARE)) } = given;
  const budget = given.budget ?? (await defaultBudget({ model, window, maxOutputTokens }));
  if (window !== undefined && budget + maxOutputTokens > window)
    throw new ThreadfoldError(
      "invalid_config",
      `A --budget of ${budget} and ${maxOutputTokens} tokens for the answer are more than the --window. Lower the budget, or leave it out.`,
    );
  const root = given.root === undefined ? undefined : await (await import("../mcp/files.js")).openRoot(given.root);
  return { root, model, ask, budget, maxOutputTokens, maxTurns, ttlSeconds };
}

function checkNoConsultFlags({ modelUrl, model }: Flags, command: Command): void {
  const missing = [modelUrl ? [] : "--model-url", model ? [] : "--model"].flat().join(" and ");
  const stray = command.options.find(
    (option) =>
      CONSULT_FLAGS.includes(option.attributeName()) && command.getOptionValueSource(option.attributeName()) === "cli",
  );
  if (stray)
    command.error(`${stray.long} is for consult, which needs ${missing}. Add that, or leave ${stray.long} out.`);
  // Only a warning: the variable may be set for another purpose, and recall should still work.
  if (modelUrl || model) warn(`There is no consult tool, because ${missing} is not set.`);
}

/** Each call opens the store, so that it finds one which has been made or replaced since the server started. */
async function readStore(store: string | undefined, job: (memory: Memory) => Promise<string>) {
  let isOpen = false;
  // Only a missing store is ignored. A `not_found` from the job is the tool's answer.
  return withMemory(store, (memory) => {
    isOpen = true;
    return job(memory);
  }).catch((error) => (isOpen ? Promise.reject(error) : ignoreNotFound(error)));
}

/** An invalid address stops the server. An outage is only a warning, because the store may come back. */
const checkStore = (store: string | undefined): Promise<unknown> =>
  readStore(store, async () => "").catch((error) =>
    hasCode(error, "invalid_config") ? Promise.reject(error) : warn(messageOf(error)),
  );

async function run(given: Flags, command: Command): Promise<void> {
  const { modelUrl, model, port, store, project = realpathSync(".") } = given;
  if (project.trim() === "")
    command.error("--project is blank. Name a project, or leave the flag out to use the current folder's project.");
  const consulting = modelUrl && model ? await setUpConsult(given, modelUrl, model) : undefined;
  if (!consulting) checkNoConsultFlags(given, command);
  // The protocol's library is large, and no other command needs it.
  const [{ mcpServer }, { serveOverHttp, serveOverStdio }] = await Promise.all([
    import("../mcp/server.js"),
    import("../mcp/serve.js"),
  ]);
  const http = port === undefined ? undefined : { port, token: createToken(given.token) };
  const serve = (read: ProjectHistory["read"], consultSettings?: ConsultSettings): Promise<void> => {
    const make = () =>
      mcpServer({ version: command.parent?.version() ?? "", history: { project, read }, consultSettings });
    const stopped = stopSignal();
    return http
      ? serveOverHttp(make, { ...http, stopped, onListening: (link) => printStatus(`Serving MCP at ${link}`) })
      : serveOverStdio(make, stopped);
  };
  if (consulting) return withMemoryToWrite(store, (memory) => serve((job) => job(memory), { ...consulting, memory }));
  await checkStore(store);
  await serve((job) => readStore(store, job));
}

const HELP: CommandHelp = {
  summary: "Start an MCP server that lets an agent recall past threads",
  description: `Start an MCP server, on stdio unless you give --port. Its recall_history tool lets an agent search and
    read the threads of one project.

    With --model-url and --model, it also offers a consult tool, through which the agent can hold a discussion with
    that model.`,
  examples: [
    "mcp",
    "mcp --project support --port 7879",
    "mcp --model-url http://localhost:11434/v1 --model qwen3 --window 32k",
  ],
};

export function addMcpCommand(program: Command): void {
  withHelp(program.command("mcp"), HELP)
    .option(
      "--project <name>",
      "the project that recall_history can read (default: the real path of the current folder)",
    )
    .option(
      "--port <port>",
      "serve streamable HTTP on 127.0.0.1 instead of stdio; 0 picks a free port",
      within(0, 65_535),
    )
    .addOption(
      new Option("--token <token>", "with --port, the bearer token that clients must send (default: a random one)").env(
        "THREADFOLD_TOKEN",
      ),
    )
    .addOption(flags.store())
    .optionsGroup("Options for the consult tool:")
    .addOption(
      new Option(
        "--model-url <url>",
        "the base URL of an OpenAI-compatible server; put its API key in THREADFOLD_MODEL_KEY",
      ).env("THREADFOLD_MODEL_URL"),
    )
    .addOption(new Option("--model <name>", "the model to consult").env("THREADFOLD_MODEL"))
    .option("--root <folder>", "let the model read files under this folder, with secrets redacted (default: no files)")
    .option(
      "--max-turns <count>",
      "the most turns in a discussion; a question and its answer count as two",
      within(2, 100_000),
      20,
    )
    .addOption(flags.ttl("a discussion", "3600"))
    .addOption(flags.budget())
    .addOption(flags.window())
    .option(
      "--max-output-tokens <tokens>",
      "the most tokens in one answer (default: 8192, or a quarter of the window if that is less)",
      parseSize,
    )
    .action(run);
}
