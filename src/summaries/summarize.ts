import { withinSeconds } from "../core/deadline.js";
import { messageOf, ThreadfoldError } from "../core/errors.js";
import type { Message } from "../core/message.js";
import { redact } from "../core/redact.js";
import { sum } from "../core/sum.js";
import { abbreviate, formatCount } from "../core/text.js";
import { loadMeter } from "../fit/load-meter.js";
import { readUsage } from "../formats/codecs.js";
import { readRefusal } from "../formats/provider-errors.js";
import { totalOf, type Usage } from "../formats/usage.js";
import { costOf, windowOf } from "../tokens/models.js";
import { Backlog, MAX_WINDOW } from "./backlog.js";
import { textOfReply } from "./check-reply.js";
import { instruction, promptOf, SYSTEM } from "./prompt.js";
import type { Summarizer, SummaryOptions } from "./summarizer.js";

export interface SummaryJob extends SummaryOptions {
  readonly summarizer: Summarizer;
  /** The summary of what came before these messages. */
  readonly earlier?: string;
  readonly focus?: string;
  /** The thread's budget and room. */
  readonly budget: number;
  readonly room: number;
  /** After this many calls it stops at the end of a message, and the summary covers what was read by then. */
  readonly maxCalls?: number;
  readonly signal: AbortSignal;
}

export interface Written {
  readonly text: string;
  /** The last message that it covers. */
  readonly to: number;
  readonly usage?: Usage;
  /** Dollars, at the list prices of the summarizer's model. */
  readonly cost?: number;
}

const DEFAULT_MAX_TOKENS = 1024;
const DEFAULT_TIMEOUT_SECONDS = 60;

/** A summarizer of unknown size is given the thread's budget, within these. One that refuses that is given less. */
const UNKNOWN_WINDOW = { least: 8000, most: 32_000 };

/** Our count of another model's tokens is an estimate. */
const WINDOW_MARGIN = 0.9;
const MIN_CHUNK_TOKENS = 100;

/** The summary is asked to stay within this share of the room, since it must share the digest's part of it. */
const ROOM_SHARE = 0.15;

/** Bullets full of names and paths take about this many. */
const TOKENS_PER_WORD = 2.5;

/** A summary must save at least a fifth of what it stands for. */
const MAX_SHARE_OF_SOURCE = 0.8;

/** The windows that summarizers have shown, by refusing one request and answering a smaller one. */
const learntWindows = new WeakMap<Summarizer, number>();

const failed = (reason: string, cause?: unknown): ThreadfoldError =>
  new ThreadfoldError(
    "summary_failed",
    `The summarizer failed: ${abbreviate(redact(reason), 500)}. Nothing was changed. Try again, or compact with the strategy "truncate", which needs no model.`,
    { cause },
  );

async function windowFor({ summarizer, budget }: SummaryJob): Promise<number> {
  const known = summarizer.window ?? (summarizer.model === undefined ? undefined : await windowOf(summarizer.model));
  const window = known ?? Math.min(Math.max(budget, UNKNOWN_WINDOW.least), UNKNOWN_WINDOW.most);
  return Math.min(window, MAX_WINDOW, learntWindows.get(summarizer) ?? window);
}

/**
 * Summarizes `messages`, in chunks where they exceed the summarizer's window. Each chunk builds on the summary so far.
 * `undefined` if there are no messages.
 *
 * @throws {ThreadfoldError} `summary_failed`, or whatever reading the messages throws.
 */
export async function summarize(messages: AsyncIterable<Message>, job: SummaryJob): Promise<Written | undefined> {
  const {
    summarizer,
    earlier,
    focus,
    signal,
    timeoutSeconds = DEFAULT_TIMEOUT_SECONDS,
    maxCalls = Number.POSITIVE_INFINITY,
  } = job;
  const { text: count } = await loadMeter(summarizer.model, undefined, undefined);
  const backlog = new Backlog(messages, count);
  const usages: Usage[] = [];
  let written: Pick<Written, "text" | "to"> | undefined;
  let sourceTokens = 0;
  let window = await windowFor(job);
  for (let calls = 0, isMidMessage = false, hasShrunk = false; calls < maxCalls || isMidMessage; ) {
    const maxOutputTokens = Math.min(job.maxTokens ?? DEFAULT_MAX_TOKENS, Math.floor(window / 4));
    const maxWords = Math.max(20, Math.floor(Math.min(maxOutputTokens, job.room * ROOM_SHARE) / TOKENS_PER_WORD));
    const instructions = [
      job.prompt ?? instruction(maxWords),
      ...(focus ? [`Above all, keep what concerns this: ${redact(focus)}`] : []),
    ];
    const soFar = written?.text ?? earlier;
    const frame = count(SYSTEM + promptOf(soFar, [], instructions));
    const chunkTokens = Math.floor((window - maxOutputTokens) * WINDOW_MARGIN) - frame;
    if (chunkTokens < MIN_CHUNK_TOKENS)
      throw failed(`its window of ${formatCount(window)} tokens leaves no room for a transcript`);
    const chunk = await backlog.peek(chunkTokens);
    const last = chunk.at(-1);
    if (!last) break;

    const prompt = promptOf(soFar, chunk.map(({ text }) => text).filter(Boolean), instructions);
    try {
      const reply = await withinSeconds(timeoutSeconds, signal, (signal) =>
        summarizer({ system: SYSTEM, prompt, maxOutputTokens, signal }),
      );
      written = { text: textOfReply(reply, maxOutputTokens, count), to: last.seq };
      const usage = readUsage(reply.usage);
      if (usage) usages.push(usage);
    } catch (error) {
      const refusal = readRefusal(error);
      const smaller = Math.floor(Math.min(window, count(prompt) + maxOutputTokens) / 2);
      if (refusal.kind !== "overflow" || smaller < 4 * MIN_CHUNK_TOKENS) throw failed(messageOf(error), error);
      [window, hasShrunk] = [smaller, true];
      continue;
    }
    if (hasShrunk) learntWindows.set(summarizer, window);
    calls++;
    isMidMessage = last.isPartial === true;
    sourceTokens += sum(chunk, ({ tokens }) => tokens);
    backlog.drop(chunk.length);
  }
  if (!written) return undefined;
  const added = count(written.text) - count(earlier ?? "");
  if (added > MAX_SHARE_OF_SOURCE * sourceTokens)
    throw failed(
      `it saved too little, with ${formatCount(added)} tokens for a transcript of ${formatCount(sourceTokens)}`,
    );
  return usages.length === 0
    ? written
    : { ...written, usage: totalOf(usages), cost: await costOf(summarizer.model, usages) };
}
