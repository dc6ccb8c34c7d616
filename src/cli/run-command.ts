import type { Command } from "commander";
import { checkOptions } from "../core/options.js";
import { formatCount } from "../core/text.js";
import { FIT_OPTIONS } from "../fit/options.js";
import type { Rates } from "../replay/prices.js";
import { showBaseUrl } from "../run/base-url.js";
import { estimateSavings } from "../run/savings.js";
import { CUT_TO, USUAL_BUDGET } from "../server/proxy/agent-budget.js";
import { type News, passingNews } from "../server/workers/news.js";
import { type MemoryOptions, openMemory, type ThreadOptions } from "../threads/index.js";
import { describeRun } from "./describe-run.js";
import { flags, within } from "./flags.js";
import {
  makeSummarizer,
  namesSummarizer,
  readSummarizerFlags,
  type SummarizerFlags,
  summarizerOptions,
} from "./summarizer-flags.js";
import { tell, warn } from "./terminal.js";
import { defaultStore } from "./with-memory.js";

interface Flags extends SummarizerFlags, Pick<ThreadOptions, "budget" | "window" | "policy" | "ttlSeconds"> {
  readonly maxBodyMb: number;
  readonly prices?: Rates;
  readonly store?: string;
}

const MAX_WARNINGS = 20;

const HELP = `
Examples:
  threadfold run -- claude
  threadfold run --budget 120k -- codex resume --last
  threadfold run -- python agent.py

Claude Code, Codex and pi also get the tool recall_history. Any other program
gets OPENAI_BASE_URL, ANTHROPIC_BASE_URL and GOOGLE_GEMINI_BASE_URL. Calls go on
to the base URL that you have set, if any. No file of the agent's is changed.`;

function describeStart({ budget, summarizerModel }: Flags, title: string, upstream: URL | undefined): string {
  const size = budget
    ? `${formatCount(budget)} tokens`
    : `${formatCount(USUAL_BUDGET)} tokens, adjusted for a large prompt or a small window (--budget sets another)`;
  return [
    `threadfold: Running ${title} with a budget of ${size}.`,
    ...(upstream ? [`Its calls go on to ${showBaseUrl(upstream)}.`] : []),
    ...(summarizerModel ? [`Summaries are made by ${summarizerModel}.`] : []),
  ].join(" ");
}

async function run(command: string, args: readonly string[], given: Flags, program: Command): Promise<void> {
  const { budget, window, policy, ttlSeconds, maxBodyMb, prices } = given;
  checkOptions({ budget, window, policy }, FIT_OPTIONS);
  const summarizer = namesSummarizer(given) ? makeSummarizer(given) : undefined;
  const [{ runAgent }, { checkCommand, endAs }, { Fitters }] = await Promise.all([
    import("../run/run-agent.js"),
    import("../run/child-process.js"),
    import("../server/workers/fitters.js"),
  ]);
  checkCommand(command);

  // The screen is the agent's until it ends.
  const warnings = new Set<string>();
  // Closing aborts any summary, which is no fault.
  let isClosing = false;
  const hold = (message: string) => void (warnings.size < MAX_WARNINGS && warnings.add(message));
  const onNews = (news: News) => news.type === "failure" && !isClosing && hold(news.message);
  const onEvent: MemoryOptions["onEvent"] = (event) =>
    event.type === "warning" ? hold(event.message) : passingNews(onNews)(event);
  const store = given.store ?? defaultStore(true);
  const memory = await openMemory(store, { create: true, summarizer, onEvent });
  const fitters = await Fitters.start({
    ...{ memory, store, onNews },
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
  const { ending, calls, compactsAt } = await runAgent({
    ...{ command, args, memory, store, fitters },
    warn: hold,
    onStart: (title, upstream) => tell(describeStart(given, title, upstream)),
  }).finally(async () => {
    isClosing = true;
    await fitters.close();
    await memory.close();
  });

  endAs(ending);
  // The terminal may have been closed, which must not change the exit code.
  process.stderr.on("error", () => {});
  for (const message of warnings) warn(message);
  const storeFlag = program.getOptionValueSource("store") === "cli" || /^memory:/i.test(store) ? store : undefined;
  tell(describeRun(calls, await estimateSavings(calls, { rates: prices, compactsAt }), storeFlag));
}

export function addRunCommand(program: Command): void {
  program
    .command("run")
    .description("run a coding agent, or any program, with its model calls fitted, stored and open to recall")
    .usage("[options] -- <command> [args...]")
    .argument("<command>", "claude, codex, pi, or any program that calls a model")
    .argument("[args...]", "its own arguments")
    .addOption(flags.budget(`${USUAL_BUDGET / 1000}k, or more beside a large prompt`))
    .addOption(flags.window())
    .addOption(flags.policy())
    .addOption(flags.ttl("a thread", "the thread's own, or never"))
    .addOption(flags.prices())
    .option("--max-body-mb <megabytes>", "the largest request to fit", within(1, 256), 256)
    .addOption(summarizerOptions.url())
    .addOption(summarizerOptions.model())
    .addOption(summarizerOptions.window())
    .addOption(flags.store())
    .showHelpAfterError("The command and its own flags go after --, as in: threadfold run -- claude --continue")
    .addHelpText("after", HELP)
    .action(run);
}
