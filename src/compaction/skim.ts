// A long import never had its compactions, so its older part is folded in large stretches. All that was said there is read
// as usual, and so are the calls. What is passed over is the text of old outputs, which no digest would quote by now.
import { isText, type Part, textOf } from "../core/message.js";
import { sum } from "../core/sum.js";
import type { DigestExchange } from "../digest/input.js";
import { type Progress, type Reading, readContext } from "../digest/progress.js";
import type { Meter } from "../tokens/meter.js";
import { finishCompaction, fold } from "./compact.js";
import { originalsOf } from "./digest-input.js";
import type { Exchange } from "./exchange.js";
import { chooseKept } from "./keep.js";
import type { PlanSettings } from "./settings.js";
import type { PlanState } from "./state.js";

/** One call or output in this many is counted. It is prime, so that it does not keep step with an agent's loop. */
const SAMPLE_EVERY = 37;

/** The length of a call, or of an output that is only text. Any other part has none. */
function workChars(part: Part): number {
  if (part.type === "call") return part.signature ? 0 : part.arguments.length;
  return part.type === "result" && part.content.every(isText) ? textOf(part.content).length : 0;
}

/** Gives `meter` a count for each call and output of `exchanges`, from its length and the counts of a sample. */
export function estimateWork(exchanges: readonly Exchange[], meter: Meter): void {
  const work = exchanges.flatMap(({ messages }) => messages.flatMap(({ parts }) => parts)).filter(workChars);
  const sample = work.filter((_, at) => at % SAMPLE_EVERY === 0);
  const tokensPerChar = sum(sample, meter.part) / sum(sample, workChars);
  for (const part of work) meter.remember(part, Math.ceil(workChars(part) * tokensPerChar));
}

/** Reads half a room of talk at a time, as compactions would, so that a correction is set against the notes that were kept. */
function readInSteps(start: Progress, context: readonly DigestExchange[], settings: PlanSettings): Reading {
  let [progress, spokenTokens] = [start, 0];
  for (const [at, { messages }] of context.entries()) {
    spokenTokens += sum(messages, ({ parts }) => sum(parts.filter(isText), settings.meter.part));
    if (spokenTokens < settings.room / 2) continue;
    [progress, spokenTokens] = [readContext(progress, context.slice(0, at + 1), settings).settled, 0];
  }
  return readContext(progress, context, settings);
}

/** One compaction of a context that is many rooms long. */
export function skim(state: PlanState, settings: PlanSettings): PlanState {
  const reading = readInSteps(state.ledger, originalsOf(state.slots, settings), settings);
  const kept = chooseKept(state.slots, () => reading, settings);
  // What is passed over may have rewritten the files that these quote.
  const ledger = { ...state.ledger, passages: [] };
  const folded = fold({ ...state, ledger }, kept, reading, { ...settings, quotesFrom: reading.now - settings.room });
  return finishCompaction({ ...state, recalled: [] }, folded, settings);
}
