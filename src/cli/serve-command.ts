import { type Command, Option } from "commander";
import { ThreadfoldError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { FIT_OPTIONS } from "../fit/options.js";
import type { Addresses } from "../server/serve.js";
import { createToken } from "../server/token.js";
import { type News, passingNews } from "../server/workers/news.js";
import type { Memory, ThreadOptions } from "../threads/index.js";
import { flags, within } from "./flags.js";
import {
  makeSummarizer,
  namesSummarizer,
  readSummarizerFlags,
  type SummarizerFlags,
  summarizerOptions,
} from "./summarizer-flags.js";
import { stopSignal, tell } from "./terminal.js";
import { defaultStore, withMemory } from "./with-memory.js";

interface Flags extends SummarizerFlags, Pick<ThreadOptions, "budget" | "window" | "policy" | "ttlSeconds"> {
  readonly upstream?: string;
  readonly maxBodyMb: number;
  readonly workers?: number;
  readonly maxQueue: number;
  readonly maxQueueMb: number;
  readonly cacheMb?: number;
  readonly port: number;
  readonly host?: string;
  readonly token?: string;
  readonly store?: string;
}

const ROUTES_HELP = `
It fits OpenAI's Chat Completions and Responses, Anthropic's Messages, Gemini
and its Code Assist endpoint, Vertex's rawPredict, Ollama's /api/chat, and
Bedrock's Converse and InvokeModel with a bearer key. A model that it does not
know is forwarded until its first overflow, which sets its budget. Any model
call that goes unfitted gets an x-threadfold-unfitted header, and one warning.

It answers /health while it runs, /ready while its store works, and /metrics
for Prometheus.`;

/** The text is not repeated, because it may hold a key. */
function parseUpstream(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) return url;
  throw new ThreadfoldError(
    "invalid_config",
    "--upstream must be an http or https origin, with or without a path, such as https://api.openai.com. It takes no key or query: clients send their own.",
  );
}

async function run(given: Flags): Promise<void> {
  const {
    maxBodyMb,
    workers,
    maxQueue,
    maxQueueMb,
    cacheMb: cacheMegabytes,
    port,
    host,
    store,
    budget,
    window,
    policy,
    ttlSeconds,
  } = given;
  checkOptions({ budget, window, policy }, FIT_OPTIONS);
  if (policy?.recall === "project")
    throw new ThreadfoldError(
      "invalid_config",
      'policy.recall is "project", but the proxy makes a project of each API key, which different people may share. Use "thread".',
    );
  const upstream = given.upstream === undefined ? undefined : parseUpstream(given.upstream);
  const [{ checkAddress, serve }, { Fitters }, { Metrics }] = await Promise.all([
    import("../server/serve.js"),
    import("../server/workers/fitters.js"),
    import("../server/metrics.js"),
  ]);
  const token = createToken(given.token);
  checkAddress(host, token);
  const summarizer = upstream && namesSummarizer(given) ? makeSummarizer(given) : undefined;
  const metrics = new Metrics();
  const warn = (message: string) => tell(`threadfold: ${message}`);
  const onNews = (news: News): void => {
    if (news.type === "compaction") metrics.countCompaction();
    else {
      metrics.countError(news.code);
      warn(news.message);
    }
  };
  const onListening = ({ origin, link }: Addresses) => {
    const fitting = upstream && `Fitting requests at ${origin} for ${upstream.href}`;
    const summarizing = summarizer && `Summarizing threads with ${given.summarizerModel}`;
    tell([fitting, summarizing, `Serving the page at ${link}`].filter(Boolean).join("\n"));
  };
  const serveMemory = async (memory: Memory): Promise<void> => {
    const fitters = await Fitters.start({
      ...{ memory, metrics, onNews, workers, maxQueue },
      maxQueueBytes: maxQueueMb * 2 ** 20,
      store: store ?? defaultStore(true),
      settings: { budget, window, policy, ttlSeconds, cacheMegabytes, maxBodyBytes: maxBodyMb * 2 ** 20 },
      summarizer: summarizer && readSummarizerFlags(given),
    });
    const [proxy, stopped] = [upstream && { upstream, fitters }, stopSignal()];
    await serve({ memory, store, proxy, metrics, host, port, token, stopped, warn, onListening }).finally(() =>
      fitters.close(),
    );
  };
  await withMemory(store, serveMemory, {
    create: upstream !== undefined,
    cacheMegabytes,
    summarizer,
    onEvent: passingNews(onNews),
  });
}

export function addServeCommand(program: Command): void {
  program
    .command("serve")
    .description("serve a proxy that fits any client's requests, and a page that shows what the model saw")
    .option("--upstream <url>", "the provider's origin, such as https://api.openai.com (default: only the page)")
    .addOption(flags.budget("the thread's own, or from each request's model"))
    .addOption(flags.window())
    .addOption(flags.policy())
    .addOption(flags.ttl("a thread", "the thread's own, or never"))
    .option("--max-body-mb <megabytes>", "the largest request to fit", within(1, 256), 64)
    .option("--workers <count>", "threads that fit large requests (default: one a core, from 2 to 4)", within(1, 64))
    .option("--max-queue <requests>", "large requests that may wait; more get a 503", within(1, 100_000), 256)
    .option("--max-queue-mb <megabytes>", "the most that their bodies may add up to", within(1, 100_000), 256)
    .option(
      "--cache-mb <megabytes>",
      "each worker's cache of histories, and of threads (default: 200)",
      within(1, 100_000),
    )
    .option("--port <port>", "0 takes a free one", within(0, 65_535), 7878)
    .option("--host <address>", "any but loopback needs --token (default: 127.0.0.1)")
    .addOption(
      new Option(
        "--token <token>",
        "what every caller must send as x-threadfold-token (default: a new one, for the page alone)",
      ).env("THREADFOLD_TOKEN"),
    )
    .addOption(summarizerOptions.url())
    .addOption(summarizerOptions.model())
    .addOption(summarizerOptions.window())
    .addOption(flags.store())
    .addHelpText("after", ROUTES_HELP)
    .action(run);
}
