import { withinSeconds } from "../core/deadline.js";
import { messageOf } from "../core/errors.js";
import { readUsage } from "../formats/codecs.js";
import { readRefusal } from "../formats/provider-errors.js";
import type { Usage } from "../formats/usage.js";
import { loadMeter } from "../tokens/load-meter.js";
import { findOutputLimit, windowOf } from "../tokens/models.js";
import type { CountText } from "../tokens/tokenizer.js";
import { MAX_WINDOW } from "./backlog.js";
import { isCutOff, readSummaryText } from "./check-reply.js";
import { defaultMaxTokens } from "./levels.js";
import type { Prompt } from "./prompt.js";
import type { Summarizer, SummaryOptions, SummaryReply } from "./summarizer.js";

export interface ClientOptions extends SummaryOptions {
  readonly summarizer: Summarizer;
  /** The thread's budget and room. */
  readonly budget: number;
  readonly room: number;
  readonly signal: AbortSignal;
}

/** What one call may take, in tokens. */
interface CallLimits {
  readonly window: number;
  /** The request's own limit. It is above the length that the prompt asks for, since a reply that is cut off is useless. */
  readonly output: number;
  /** The length that the prompt may ask for. */
  readonly notes: number;
}

/**
 * If the summarizer's window is unknown, we assume the thread's budget, within these bounds, and lower it after an
 * overflow.
 */
const UNKNOWN_WINDOW = { least: 8000, most: 32_000 };

/**
 * The assumed output limit of an unknown model: the lowest among hosted models. It is lowered if the model rejects it.
 */
const UNKNOWN_OUTPUT = 4096;

/** Longer notes are too slow to write. Notes that are cut off are asked for again, but not below `least`. */
const NOTES_TOKENS = { least: 1024, most: 4096 };
const NOTES_SHARE_OF_OUTPUT = 0.75;

/** Our count of another model's tokens is an estimate. */
const WINDOW_MARGIN = 0.9;
export const MIN_INPUT_TOKENS = 100;
const MIN_OUTPUT_TOKENS = 256;

/** A call has a minute for each so many tokens of notes, which allows for 35 a second. */
const TOKENS_PER_MINUTE = 2048;

/** As in "`max_tokens` must be less than or equal to `16384`" and "the valid range of max_tokens is [1, 8192]". */
const OUTPUT_LIMIT = /max(imum)?[_ ]?((completion|output|new)[_ ]?)?tokens/i;
const TOO_LARGE = /too (large|high|big)|exceed|range|less than|greater than|at most|maximum allowed|<=/i;

/** Each summarizer's real limits, learned when it rejected one request and accepted a smaller one. */
const learntLimits = new WeakMap<Summarizer, Partial<CallLimits>>();

async function limitsFor({ summarizer, budget, room, maxTokens }: ClientOptions): Promise<CallLimits> {
  const { model } = summarizer;
  const knownWindow = summarizer.window ?? (model === undefined ? undefined : await windowOf(model));
  const window = knownWindow ?? Math.min(Math.max(budget, UNKNOWN_WINDOW.least), UNKNOWN_WINDOW.most);
  // A caller's own limit may be high so that a model has room to reason, so only a known limit lowers it.
  const wanted = maxTokens ?? Math.min(defaultMaxTokens(room), 2 * NOTES_TOKENS.most);
  const writable = (model === undefined ? undefined : findOutputLimit(model)) ?? maxTokens ?? UNKNOWN_OUTPUT;
  return { window: Math.min(window, MAX_WINDOW), output: Math.min(wanted, writable), notes: NOTES_TOKENS.most };
}

/** The calls for one summary. It keeps each within what the summarizer can read and write, and collects their usage. */
export class SummarizerClient {
  readonly count: CountText;
  readonly usages: Usage[] = [];
  readonly #options: ClientOptions;
  readonly #expected: CallLimits;
  #lowered: Partial<CallLimits>;

  private constructor(options: ClientOptions, expected: CallLimits, count: CountText) {
    this.#options = options;
    this.#expected = expected;
    this.#lowered = learntLimits.get(options.summarizer) ?? {};
    this.count = count;
  }

  static async open(options: ClientOptions): Promise<SummarizerClient> {
    const meter = await loadMeter(options.summarizer.model, undefined, undefined);
    return new SummarizerClient(options, await limitsFor(options), meter.text);
  }

  #limit(name: keyof CallLimits): number {
    return Math.min(this.#expected[name], this.#lowered[name] ?? Number.POSITIVE_INFINITY);
  }

  get window(): number {
    return this.#limit("window");
  }

  get #maxOutputTokens(): number {
    return Math.min(this.#limit("output"), Math.floor(this.window / 4));
  }

  /** The longest notes that a prompt may ask for. */
  get notesTokens(): number {
    return Math.min(this.#limit("notes"), Math.ceil(this.#maxOutputTokens * NOTES_SHARE_OF_OUTPUT));
  }

  /** How many more tokens a request with this prompt can take. */
  inputTokensBeside({ system, prompt }: Prompt): number {
    return Math.floor((this.window - this.#maxOutputTokens) * WINDOW_MARGIN) - this.count(system + prompt);
  }

  /**
   * Returns the notes, or `undefined` if the request proved too large: the limits are then lower, and the caller should
   * build it again. Throws whatever else went wrong.
   */
  async ask({ system, prompt }: Prompt, targetTokens: number): Promise<string | undefined> {
    const { summarizer, signal, timeoutSeconds = 60 * Math.ceil(targetTokens / TOKENS_PER_MINUTE) } = this.#options;
    const maxOutputTokens = this.#maxOutputTokens;
    let reply: SummaryReply | undefined;
    try {
      reply = await withinSeconds(timeoutSeconds, signal, (signal) =>
        summarizer({ system, prompt, maxOutputTokens, signal }),
      );
    } catch (error) {
      const lower = this.#limitAfter(error, prompt);
      if (!lower) throw error;
      this.#lowered = { ...this.#lowered, ...lower };
      return undefined;
    }
    const usage = readUsage(reply?.usage);
    if (usage) this.usages.push(usage);
    // Some servers and summarizers silently apply a lower output limit of their own.
    if (isCutOff(reply) && targetTokens > NOTES_TOKENS.least) {
      this.#lowered = { ...this.#lowered, notes: Math.max(NOTES_TOKENS.least, Math.floor(targetTokens / 2)) };
      return undefined;
    }
    const text = readSummaryText(reply, maxOutputTokens, this.count);
    learntLimits.set(summarizer, this.#lowered);
    return text;
  }

  /** The limit to halve after `error`, if it says that the request was too large and there is enough left to halve. */
  #limitAfter(error: unknown, prompt: string): Partial<CallLimits> | undefined {
    const { kind } = readRefusal(error);
    if (kind === "overflow") {
      const window = Math.floor(Math.min(this.window, this.count(prompt) + this.#maxOutputTokens) / 2);
      return window >= 4 * MIN_INPUT_TOKENS ? { window } : undefined;
    }
    const [message, output] = [messageOf(error), Math.floor(this.#maxOutputTokens / 2)];
    const refusesOutput = kind === "other" && OUTPUT_LIMIT.test(message) && TOO_LARGE.test(message);
    return refusesOutput && output >= MIN_OUTPUT_TOKENS ? { output } : undefined;
  }
}
