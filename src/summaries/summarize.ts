import { messageOf, ThreadfoldError } from "../core/errors.js";
import type { Message } from "../core/message.js";
import { redact } from "../core/redact.js";
import { sum } from "../core/sum.js";
import { abbreviate, formatCount } from "../core/text.js";
import { totalOf, type Usage } from "../formats/usage.js";
import { calculateCost } from "../tokens/models.js";
import { Backlog } from "./backlog.js";
import { condense } from "./condense.js";
import { defaultMaxTokens, MIN_NOTES_TOKENS, targetTokens, totalLimit } from "./levels.js";
import { clipToTokens, stretchPrompt, type Wording } from "./prompt.js";
import { joinStretches, renderStretch, type Stretch } from "./stretches.js";
import { type ClientOptions, MIN_INPUT_TOKENS, SummarizerClient } from "./summarizer-client.js";

export interface SummaryJob extends ClientOptions, Wording {
  /** The summary of what came before these messages. */
  readonly earlier: readonly Stretch[];
  /** After this many chunks it stops at the end of a message, and the summary covers what was read by then. */
  readonly maxChunks?: number;
}

export interface SummaryResult {
  /** The whole summary, with the earlier stretches. */
  readonly stretches: readonly Stretch[];
  /** The new stretches as they were written, before any condensing. */
  readonly added: readonly Stretch[];
  /** Set if condensing failed. The summary is then whole, but over its limit. */
  readonly condensingError?: ThreadfoldError;
  readonly usage?: Usage;
  /** Dollars, at the list prices of the summarizer's model. */
  readonly cost?: number;
}

/** Notes are asked to be at most half of their transcript, and fail if they save less than a fifth of it. */
const SHARE_OF_SOURCE = { asked: 0.5, most: 0.8 };

/** The earlier notes take at most this share of what the summarizer can read, and the transcript has the rest. */
const EARLIER_SHARE_OF_INPUT = 1 / 3;

/** A summarizer that writes more than twice what it is asked for is ignoring the length, so asking for less is no use. */
const MAX_OVERSHOOT = 2;

const summaryFailed = (reason: string, outcome: string, cause?: unknown): ThreadfoldError =>
  new ThreadfoldError("summary_failed", `The summarizer failed: ${abbreviate(redact(reason), 500)}. ${outcome}`, {
    cause,
  });

const NOT_WRITTEN = 'Nothing was changed. Try again, or compact with the strategy "truncate", which needs no model.';
const NOT_CONDENSED =
  "The new summary is stored, but its notes were not condensed to its limit. The next summary tries again.";

/** The newest stretches that the summarizer has room to read beside a transcript. */
function earlierNotes(stretches: readonly Stretch[], client: SummarizerClient, wording: Wording): string | undefined {
  if (stretches.length === 0) return undefined;
  const { count, notesTokens } = client;
  const inputTokens = client.inputTokensBeside(stretchPrompt("", [], notesTokens, wording));
  const maxTokens = Math.floor(inputTokens * EARLIER_SHARE_OF_INPUT);
  let tokens = 0;
  const tooOld = stretches.findLastIndex((stretch) => {
    tokens += count(renderStretch(stretch));
    return tokens > maxTokens;
  });
  return clipToTokens(
    joinStretches(stretches.slice(Math.min(tooOld + 1, stretches.length - 1))).text,
    maxTokens,
    count,
  );
}

interface NewStretches {
  readonly added: readonly Stretch[];
  /** Their tokens, divided by those that were asked for. */
  readonly overshoot: number;
}

/** Writes one stretch for each chunk of the backlog. */
async function writeStretches(
  backlog: Backlog,
  client: SummarizerClient,
  job: SummaryJob,
  totalTokens: number,
): Promise<NewStretches> {
  const { earlier, maxChunks = Number.POSITIVE_INFINITY } = job;
  const added: Stretch[] = [];
  let [sourceTokens, askedTokens] = [0, 0];
  for (let isMidMessage = false; added.length < maxChunks || isMidMessage; ) {
    const { notesTokens } = client;
    const notes = earlierNotes([...earlier, ...added], client, job);
    const chunkTokens = client.inputTokensBeside(stretchPrompt(notes, [], notesTokens, job));
    if (chunkTokens < MIN_INPUT_TOKENS)
      throw summaryFailed(
        `its window of ${formatCount(client.window)} tokens leaves no room for a transcript`,
        NOT_WRITTEN,
      );
    const chunk = await backlog.peek(chunkTokens);
    const [first, last] = [chunk[0], chunk.at(-1)];
    if (!first || !last) break;

    const tokens = sum(chunk, (entry) => entry.tokens);
    const place = notes !== undefined ? "later" : backlog.hasMoreThan(chunk.length) ? "oldest" : "only";
    const target = Math.min(
      targetTokens(place, { totalTokens, notesTokens }),
      Math.max(MIN_NOTES_TOKENS, tokens * SHARE_OF_SOURCE.asked),
    );
    const entries = chunk.map((entry) => entry.text).filter(Boolean);
    const text = await client.ask(stretchPrompt(notes, entries, target, job), target).catch((error) => {
      throw summaryFailed(messageOf(error), NOT_WRITTEN, error);
    });
    if (text === undefined) continue;
    added.push({ from: first.seq, to: last.seq, level: 0, text });
    isMidMessage = last.isPartial === true;
    sourceTokens += tokens;
    askedTokens += target;
    backlog.drop(chunk.length);
  }
  const writtenTokens = sum(added, ({ text }) => client.count(text));
  // A summary that grows by one short turn cannot save much on it, and must still be able to go on.
  const allowance = earlier.length > 0 ? MAX_OVERSHOOT * MIN_NOTES_TOKENS : 0;
  if (writtenTokens > Math.max(allowance, SHARE_OF_SOURCE.most * sourceTokens))
    throw summaryFailed(
      `it saved too little, with ${formatCount(writtenTokens)} tokens for a transcript of ${formatCount(sourceTokens)}`,
      NOT_WRITTEN,
    );
  return { added, overshoot: Math.min(MAX_OVERSHOOT, Math.max(1, writtenTokens / Math.max(1, askedTokens))) };
}

/**
 * Adds notes on `messages` to the earlier stretches, and then condenses what no longer fits. Condensing waits for the
 * last chunk, so that the chunks of a backlog are rewritten as seldom as can be. `undefined` if there are no messages.
 *
 * @throws {ThreadfoldError} `summary_failed`, or whatever reading the messages throws.
 */
export async function summarize(messages: AsyncIterable<Message>, job: SummaryJob): Promise<SummaryResult | undefined> {
  const { summarizer, earlier, room, prompt, focus, signal } = job;
  const client = await SummarizerClient.open(job);
  const totalTokens = totalLimit(job.maxTokens ?? defaultMaxTokens(room), room);
  const { added, overshoot } = await writeStretches(new Backlog(messages, client.count), client, job, totalTokens);
  if (added.length === 0) return undefined;

  const condensing = { totalTokens, overshoot, prompt, focus };
  const { stretches, failure } = await condense([...earlier, ...added], client, condensing);
  if (failure && signal.aborted) throw summaryFailed(messageOf(failure.cause), NOT_WRITTEN, failure.cause);
  const { usages } = client;
  return {
    stretches,
    added,
    condensingError: failure && summaryFailed(messageOf(failure.cause), NOT_CONDENSED, failure.cause),
    ...(usages.length > 0 && { usage: totalOf(usages), cost: await calculateCost(summarizer.model, usages) }),
  };
}
