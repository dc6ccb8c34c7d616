// A long import has had no compactions, so its older part is folded in large batches. Messages and calls are read as
// usual. Only the text of old outputs is skipped, because no digest would still quote it.
import { isText, type Part, textOf } from "../core/message.js";
import { sum } from "../core/sum.js";
import type { DigestExchange } from "../digest/input.js";
import { type Progress, type Reading, readContext } from "../digest/progress.js";
import type { Meter } from "../tokens/meter.js";
import { finishCompaction, fold } from "./compact.js";
import { toDigestExchanges } from "./digest-input.js";
import type { Exchange } from "./exchange.js";
import { chooseKept } from "./keep.js";
import type { PlanSettings } from "./settings.js";
import type { PlanState } from "./state.js";

/**
 * One call or output in this many is counted exactly. The number is prime, so the sample does not fall in step with an
 * agent's loop.
 */
const SAMPLE_EVERY = 37;

/** The length of a call's arguments, or of an output that is only text. Returns 0 for any other part. */
function workChars(part: Part): number {
  if (part.type === "call") return part.signature ? 0 : part.arguments.length;
  return part.type === "result" && part.content.every(isText) ? textOf(part.content).length : 0;
}

/** Tells `meter` an estimated count for each call and output in `exchanges`, from its length and a counted sample. */
export function estimateWork(exchanges: readonly Exchange[], meter: Meter): void {
  const work = exchanges.flatMap(({ messages }) => messages.flatMap(({ parts }) => parts)).filter(workChars);
  const sample = work.filter((_, at) => at % SAMPLE_EVERY === 0);
  const tokensPerChar = sum(sample, meter.part) / sum(sample, workChars);
  for (const part of work) meter.remember(part, Math.ceil(workChars(part) * tokensPerChar));
}

/**
 * Reads half a room of text at a time, as a series of compactions would, so that a correction is compared with the
 * notes that were kept.
 */
function readInSteps(start: Progress, context: readonly DigestExchange[], settings: PlanSettings): Reading {
  let [progress, spokenTokens] = [start, 0];
  for (const [at, { messages }] of context.entries()) {
    spokenTokens += sum(messages, ({ parts }) => sum(parts.filter(isText), settings.meter.part));
    if (spokenTokens < settings.room / 2) continue;
    [progress, spokenTokens] = [readContext(progress, context.slice(0, at + 1), settings).settled, 0];
  }
  return readContext(progress, context, settings);
}

/** Compacts, in one step, a context that is many times larger than the room. */
export function skim(state: PlanState, settings: PlanSettings): PlanState {
  const reading = readInSteps(state.ledger, toDigestExchanges(state.slots, settings), settings);
  const kept = chooseKept(state.slots, () => reading, settings);
  // The skipped outputs may have rewritten the files that these passages quote.
  const ledger = { ...state.ledger, passages: [] };
  const folded = fold({ ...state, ledger }, kept, reading, { ...settings, quotesFrom: reading.now - settings.room });
  return finishCompaction({ ...state, recalled: [] }, folded, settings);
}
