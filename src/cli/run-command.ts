import type { Command } from "commander";
import { checkOptions } from "../core/options.js";
import { formatCount } from "../core/text.js";
import { FIT_OPTIONS } from "../fit/options.js";
import type { Rates } from "../replay/prices.js";
import { showBaseUrl } from "../run/base-url.js";
import { estimateSavings } from "../run/savings.js";
import { CUT_TO, USUAL_BUDGET } from "../server/proxy/agent-budget.js";
import { isMemoryStore } from "../server/store-address.js";
import { forwardServerEvents, type ServerEvent } from "../server/workers/server-event.js";
import type { Memory, ThreadOptions } from "../threads/index.js";
import { describeRun } from "./describe-run.js";
import { flags, within } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import {
  hasSummarizerFlags,
  makeSummarizer,
  readSummarizerFlags,
  type SummarizerFlags,
  summarizerOptions,
} from "./summarizer-flags.js";
import { printStatus, warn } from "./terminal.js";
import { defaultStore, withMemory } from "./with-memory.js";

interface Flags extends SummarizerFlags, Pick<ThreadOptions, "budget" | "window" | "policy" | "ttlSeconds"> {
  readonly maxBodyMb: number;
  readonly prices?: Rates;
  readonly store?: string;
}

const MAX_WARNINGS = 20;

/** A budget up to this is a number of thousands with its `k` left off. An agent's warnings would come only at its exit. */
const LIKELY_THOUSANDS = 256;

function describeStart({ budget, summarizerModel }: Flags, title: string, upstream: URL | undefined): string {
  const size = budget
    ? `${formatCount(budget)} tokens`
    : `${formatCount(USUAL_BUDGET)} tokens, which may be adjusted for a large prompt or a small window (--budget sets another)`;
  return [
    `threadfold: Running ${title} with a budget of ${size}.`,
    ...(upstream ? [`Its calls go on to ${showBaseUrl(upstream)}.`] : []),
    ...(summarizerModel ? [`Summaries are made by ${summarizerModel}.`] : []),
  ].join(" ");
}

async function run(command: string, args: readonly string[], given: Flags, program: Command): Promise<void> {
  const { budget, window, policy, ttlSeconds, maxBodyMb, prices } = given;
  checkOptions({ budget, window, policy }, FIT_OPTIONS);
  if (budget !== undefined && budget <= LIKELY_THOUSANDS)
    program.error(
      `--budget ${budget} is only ${budget} tokens, which is too few for an agent. Did you mean ${budget}k?`,
    );
  const summarizer = hasSummarizerFlags(given) ? makeSummarizer(given) : undefined;
  const [{ runAgent }, { checkCommand, exitLike }, { Fitters }] = await Promise.all([
    import("../run/run-agent.js"),
    import("../run/child-process.js"),
    import("../server/workers/fitters.js"),
  ]);
  checkCommand(command);

  // The agent owns the terminal while it runs, so warnings are printed after it exits.
  const warnings = new Set<string>();
  const deferWarning = (message: string) => void (warnings.size < MAX_WARNINGS && warnings.add(message));
  // Closing aborts any summary in progress, which is not worth a warning.
  let isClosing = false;
  const onServerEvent = (event: ServerEvent) => event.type === "failure" && !isClosing && deferWarning(event.message);
  const store = given.store ?? defaultStore(true);
  const runBehindProxy = async (memory: Memory) => {
    const fitters = await Fitters.start({
      ...{ memory, store, onServerEvent },
      settings: {
        budget,
        window,
        policy: { cutTo: CUT_TO, ...policy },
        ttlSeconds,
        maxBodyBytes: maxBodyMb * 2 ** 20,
        isForAgent: true,
      },
      summarizer: summarizer && readSummarizerFlags(given),
    });
    return runAgent({
      ...{ command, args, memory, store, fitters },
      warn: deferWarning,
      onStart: (title, upstream) => printStatus(describeStart(given, title, upstream)),
    }).finally(() => {
      isClosing = true;
      return fitters.close();
    });
  };
  const { exitStatus, calls, compactsAt } = await withMemory(store, runBehindProxy, {
    create: true,
    summarizer,
    onEvent: forwardServerEvents(onServerEvent),
    onWarning: deferWarning,
  });

  exitLike(exitStatus);
  // The terminal may have been closed, which must not change the exit code.
  process.stderr.on("error", () => {});
  for (const message of warnings) warn(message);
  const storeFlag = program.getOptionValueSource("store") === "cli" || isMemoryStore(store) ? store : undefined;
  printStatus(describeRun(calls, await estimateSavings(calls, { rates: prices, compactsAt }), storeFlag));
}

const HELP: CommandHelp = {
  summary: "Run a coding agent, or any program, through threadfold",
  description: `Run a coding agent, or any program that calls a model, behind a private proxy. The proxy fits each
    request into the budget, stores the conversation, and forwards the request to the base URL that the program would
    have used. None of the agent's own files is changed.

    Claude Code, Codex and pi also get a recall_history tool, to look up what was cut. Any other program is pointed at
    the proxy through OPENAI_BASE_URL, ANTHROPIC_BASE_URL and GOOGLE_GEMINI_BASE_URL.`,
  examples: ["run -- claude", "run --budget 120k -- codex resume --last", "run -- python agent.py"],
};

export function addRunCommand(program: Command): void {
  withHelp(program.command("run"), HELP)
    .usage("[options] -- <command> [args...]")
    .argument("<command>", "claude, codex, pi, or any program that calls a model")
    .argument("[args...]", "the arguments for that program")
    .addOption(flags.budget(`${USUAL_BUDGET / 1000}k, adjusted for a large prompt or a small window`))
    .addOption(flags.window())
    .addOption(flags.policy())
    .addOption(flags.ttl("a thread", "the thread's setting, or never"))
    .addOption(flags.prices())
    .option("--max-body-mb <megabytes>", "the largest request body to accept", within(1, 256), 256)
    .addOption(summarizerOptions.url())
    .addOption(summarizerOptions.model())
    .addOption(summarizerOptions.window())
    .addOption(flags.store())
    .showHelpAfterError("The command and its own flags go after --, as in: threadfold run -- claude --continue")
    .action(run);
}
