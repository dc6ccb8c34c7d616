import * as z from "zod";
import { loggedIn } from "../compaction/exchange.js";
import { foldWhere, prunedBetween } from "../compaction/on-demand.js";
import type { PruneReason, Slot } from "../compaction/slot.js";
import { listOutputs } from "../compaction/slot.js";
import { checkOptions, flag, must, options } from "../core/options.js";
import { hasErrors } from "../log/index.js";
import type { AnyThread } from "../threads/index.js";
import { accessThread, type ManualCompaction } from "../threads/internal.js";
import { type CutEntry, cutsBetween, cutsInState, reasonToFold } from "./trail.js";
import { budgetedView, viewAt } from "./view.js";
import { DEFAULT_MAX_AGE_HOURS, HOUR_MS, olderThan, withoutWaste } from "./waste.js";

export interface CleanUpOptions {
  /** An exchange is stale when all of its messages are older than this. Defaults to 24. */
  readonly maxAgeHours?: number;
  /** Whether to leave alone the exchanges that hold an error. Defaults to true. */
  readonly keepErrors?: boolean;
  /** Whether to make the cuts, as one compaction. Defaults to false, which only reports them. */
  readonly execute?: boolean;
}

/** What `cleanUp` found. */
export interface CleanUp {
  /** The handles of the user's and the assistant's messages in stale exchanges. */
  readonly staleMessages: readonly string[];
  /** The handles of the outputs in stale exchanges, and of the file reads that a later read or write superseded. */
  readonly staleOutputs: readonly string[];
  /** The handles of the outputs that a newer output repeats. */
  readonly duplicates: readonly string[];
  /** How many tokens the cuts free. */
  readonly tokensFreed: number;
  /** The cuts. Stale exchanges are not folded if their digest would be as large as they are. */
  readonly operations: readonly CutEntry[];
  /** Whether the cuts were made. */
  readonly executed: boolean;
}

const OPTIONS = options({
  maxAgeHours: z
    .number(must("a number of hours, zero or more"))
    .min(0)
    .or(z.literal(Number.POSITIVE_INFINITY))
    .optional(),
  keepErrors: flag,
  execute: flag,
});

type Findings = Omit<CleanUp, "executed">;

const NOTHING: Findings = { staleMessages: [], staleOutputs: [], duplicates: [], tokensFreed: 0, operations: [] };

/** The compaction that cleans up. `onFound` is told what it cuts, each time that it is planned. */
function planCleanUp(cutoff: number, keepErrors: boolean, onFound: (findings: Findings) => void): ManualCompaction {
  const cut: ManualCompaction["cut"] = (before, settings, records) => {
    const outputsIn = (slot: Slot) => listOutputs(slot, settings.policy);
    const mayGo = (slot: Slot): boolean =>
      !keepErrors || !slot.exchange.messages.some((message) => hasErrors({ message, outputs: outputsIn(slot) }));
    const stale = new Set(olderThan(cutoff, before, settings, records).filter(mayGo));
    const tried = foldWhere(before, (slot) => stale.has(slot), settings);
    const folded = tried.tokens < before.tokens ? tried : before;
    const pruned = withoutWaste(folded, settings, mayGo);
    const stubs = [...prunedBetween(folded, pruned, settings).values()];
    const stubbed = (wanted: PruneReason): string[] =>
      stubs.filter(({ cut }) => cut.ground === wanted).map(({ cut }) => cut.handle);
    const said = [...stale].flatMap(({ exchange }) => loggedIn(exchange)).filter(({ role }) => role !== "tool");
    const reason = reasonToFold({ cause: "cleanup", tokensBefore: before.tokens, room: settings.room });
    onFound({
      staleMessages: [...new Set(said.map(({ seq }) => `#${seq}`))],
      staleOutputs: [
        ...new Set([...[...stale].flatMap(outputsIn).map(({ handle }) => handle), ...stubbed("superseded")]),
      ],
      duplicates: stubbed("duplicate"),
      tokensFreed: before.tokens - pruned.tokens,
      operations: cutsBetween(cutsInState(before), cutsInState(pruned), reason),
    });
    return pruned === before ? before : { ...pruned, compactions: before.compactions + 1 };
  };
  return { cause: "cleanup", followsOverflow: true, cut };
}

/**
 * Finds the stale messages, stale tool outputs and duplicate outputs in the context. Returns their handles, and the
 * tokens that cutting them frees. With `execute` it also cuts them, which breaks the prompt cache once. The log keeps
 * every original.
 *
 * @throws {ThreadfoldError} `invalid_config` for a wrong option. With `execute`, also `invalid_config` if the thread
 * has no budget, or `cannot_fit` if no request can meet it.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { cleanUp } from "threadfold/insight";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread({ budget: 8000 });
 * const oldExchange = [
 *   { role: "user", content: "Describe the coast." },
 *   { role: "assistant", content: "The path follows the cliffs. ".repeat(100) },
 * ];
 * await thread.append(oldExchange, { at: "2026-01-01" });
 * await thread.append({ role: "user", content: "Where is order 7731?" });
 *
 * const { staleMessages, executed } = await cleanUp(thread, { execute: true });
 * console.log(staleMessages, executed);
 * ```
 * ```text
 * [ '#1', '#2' ] true
 * ```
 */
export async function cleanUp(thread: AnyThread, given: CleanUpOptions = {}): Promise<CleanUp> {
  checkOptions(given, OPTIONS);
  const { maxAgeHours = DEFAULT_MAX_AGE_HOURS, keepErrors = true, execute = false } = given;
  let findings = NOTHING;
  // The clock ticks in milliseconds. The extra half makes a message from this very millisecond stale when `maxAgeHours`
  // is 0.
  const cutoff = Date.now() + 0.5 - maxAgeHours * HOUR_MS;
  const manual = planCleanUp(cutoff, keepErrors, (found) => {
    findings = found;
  });
  const access = accessThread(thread);
  await access.preview(async (branch, dryRun, compact) => {
    await (execute ? budgetedView : viewAt)(branch, dryRun, manual);
    if (execute && findings.operations.length > 0) await compact(manual);
  });
  return { ...findings, executed: execute && findings.operations.length > 0 };
}
