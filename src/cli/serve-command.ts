import { type Command, Option } from "commander";
import { ThreadfoldError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { FIT_OPTIONS } from "../fit/options.js";
import type { Addresses } from "../server/serve.js";
import { createToken } from "../server/token.js";
import { forwardServerEvents, type ServerEvent } from "../server/workers/server-event.js";
import type { Memory, ThreadOptions } from "../threads/index.js";
import { flags, within } from "./flags.js";
import { type CommandHelp, withHelp } from "./help.js";
import {
  hasSummarizerFlags,
  makeSummarizer,
  readSummarizerFlags,
  type SummarizerFlags,
  summarizerOptions,
} from "./summarizer-flags.js";
import { printStatus, stopSignal } from "./terminal.js";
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

/** The text is not repeated, because it may hold a key. */
function parseUpstream(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) return url;
  throw new ThreadfoldError(
    "invalid_config",
    "--upstream must be an http or https origin, with or without a path, such as https://api.openai.com. It takes no key or query, because each client sends its own.",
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
      'policy.recall is "project", but the proxy puts all the threads of an API key in one project, so different people who share a key would see each other\'s messages. Use "thread".',
    );
  const upstream = given.upstream === undefined ? undefined : parseUpstream(given.upstream);
  const [{ checkAddress, serve }, { Fitters }, { Metrics }] = await Promise.all([
    import("../server/serve.js"),
    import("../server/workers/fitters.js"),
    import("../server/metrics.js"),
  ]);
  const token = createToken(given.token);
  checkAddress(host, token);
  const summarizer = upstream && hasSummarizerFlags(given) ? makeSummarizer(given) : undefined;
  const metrics = new Metrics();
  const warn = (message: string) => printStatus(`threadfold: ${message}`);
  const onServerEvent = (event: ServerEvent): void => {
    if (event.type === "compaction") metrics.countCompaction();
    else {
      metrics.countError(event.code);
      warn(event.message);
    }
  };
  const onListening = ({ origin, link }: Addresses) => {
    const fitting = upstream && `Fitting requests at ${origin} for ${upstream.href}`;
    const summarizing = summarizer && `Summarizing threads with ${given.summarizerModel}`;
    printStatus([fitting, summarizing, `Serving the page at ${link}`].filter(Boolean).join("\n"));
  };
  const serveMemory = async (memory: Memory): Promise<void> => {
    const fitters = await Fitters.start({
      ...{ memory, metrics, onServerEvent, workers, maxQueue },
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
    onEvent: forwardServerEvents(onServerEvent),
  });
}

const HELP: CommandHelp = {
  summary: "Start the proxy and the web page",
  description: `Start a proxy that fits each request and forwards it to --upstream, and a web page that shows what the
    model saw. Set your client's base URL to http://127.0.0.1:7878/v1, or to http://127.0.0.1:7878/threads/ID/v1 to
    store the conversation as a thread.

    The proxy fits OpenAI's Chat Completions and Responses, Anthropic's Messages, Gemini and its Code Assist endpoint,
    Vertex's rawPredict, Ollama's /api/chat, and Bedrock's Converse and InvokeModel with an API key. Any other model
    call is forwarded unchanged, with one warning and an x-threadfold-unfitted header on the reply. With no --budget
    or --window, so are calls to an unknown model, until the provider rejects one as too long.

    For monitoring, /health reports that the server is up, /ready that its store works, and /metrics serves Prometheus
    metrics.`,
  examples: [
    "serve --upstream https://api.openai.com --budget 32k",
    "serve --upstream http://localhost:11434 --window 8k",
    "serve --store sqlite:chat.db",
  ],
};

export function addServeCommand(program: Command): void {
  withHelp(program.command("serve"), HELP)
    .option(
      "--upstream <url>",
      "the provider's origin, such as https://api.openai.com (default: no proxy, only the page)",
    )
    .addOption(flags.budget("the thread's budget, or from the window of each request's model"))
    .addOption(flags.window())
    .addOption(flags.policy())
    .addOption(flags.ttl("a thread", "the thread's setting, or never"))
    .option("--max-body-mb <megabytes>", "the largest request body to accept", within(1, 256), 64)
    .option(
      "--workers <count>",
      "worker threads for fitting large requests (default: one per core, from 2 to 4)",
      within(1, 64),
    )
    .option(
      "--max-queue <requests>",
      "how many large requests may wait for a worker; any more get a 503",
      within(1, 100_000),
      256,
    )
    .option("--max-queue-mb <megabytes>", "the limit on the total size of waiting requests", within(1, 100_000), 256)
    .option(
      "--cache-mb <megabytes>",
      "the size of each worker's two caches, of histories and of threads (default: 200)",
      within(1, 100_000),
    )
    .option("--port <port>", "the port to listen on; 0 picks a free one", within(0, 65_535), 7878)
    .option("--host <address>", "the address to listen on; any but loopback needs --token (default: 127.0.0.1)")
    .addOption(
      new Option(
        "--token <token>",
        "a secret that every caller must send in the x-threadfold-token header (default: a random one that protects only the page)",
      ).env("THREADFOLD_TOKEN"),
    )
    .addOption(summarizerOptions.url())
    .addOption(summarizerOptions.model())
    .addOption(summarizerOptions.window())
    .addOption(flags.store())
    .action(run);
}
