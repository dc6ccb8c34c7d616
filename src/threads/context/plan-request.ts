import { compact } from "../../compaction/compact.js";
import { seqRange } from "../../compaction/exchange.js";
import { rewriteDigest } from "../../compaction/on-demand.js";
import type { PlanSettings } from "../../compaction/settings.js";
import { skim } from "../../compaction/skim.js";
import type { PlanState } from "../../compaction/state.js";
import { rangeHandle } from "../../core/handles.js";
import { namedModel } from "../../formats/model-field.js";
import type { Compaction } from "../../log/checkpoints.js";
import { PAGE_SIZE } from "../../log/log.js";
import type { RecallChoice } from "../../log/recalls.js";
import type { MessageRecord } from "../../log/records.js";
import { nextTurn } from "../../platform/event-loop.js";
import type { BuiltRequest, DueCompaction } from "../../request/build-request.js";
import { contextTooLarge } from "../../request/cannot-fit.js";
import { makeCheckpoint, type PlannedHistory } from "../../request/checkpoint.js";
import type { Checkpoint } from "../../request/checkpoint-record.js";
import { findersFor } from "../finder.js";
import type { BranchCache, ContextCache } from "./context-cache.js";
import { findLatePins, restorePinned } from "./pins.js";
import { buildFromLog } from "./read-context.js";
import { loadLedger } from "./rebuild-ledger.js";
import { loadRecalled } from "./recalled-blocks.js";
import { RequestRecall } from "./request-recall.js";
import { findSkimEnd, readBatchToSkim } from "./skim-backlog.js";
import { findMeter, type ResolvedOptions } from "./thread-settings.js";

export interface ThreadRequest extends BuiltRequest {
  /** The messages that it was built from. Their large values may be placeholders. */
  readonly records: readonly MessageRecord[];
  /**
   * The most by which the provider's estimated count exceeded ours, before any compaction that was made for this
   * request.
   */
  readonly driftBefore: number;
  /** Present if the caller asked for a compaction. `after` is `before` where it cut nothing. */
  readonly manual?: { readonly before: PlanState; readonly after: PlanState; readonly tokensBefore: number };
  /** Present if what is recalled has changed, and must be recorded. */
  readonly choices?: readonly RecallChoice[];
  /** A passage that was recalled is left out, because its source has been erased or deleted. */
  readonly hasLostPassages: boolean;
  /** What a compaction would start from, if one were made now. */
  startCut(): Promise<{ before: PlanState; settings: PlanSettings }>;
}

/** The branch's checkpoint, with any messages brought back that have been pinned since. */
async function loadCheckpoint(cache: ContextCache, ofBranch: BranchCache, options: ResolvedOptions) {
  const { branch } = options;
  ofBranch.checkpoint = await cache.checkpoint(branch);
  const base = ofBranch.checkpoint?.record;
  const pins = base ? await findLatePins(branch, base) : [];
  if (!base || pins.length === 0) return { base, checkpoint: base, edits: [] };
  const key = JSON.stringify([pins, options.format, options.model ?? namedModel(options.fields?.body)]);
  if (ofBranch.pinned?.base !== base || ofBranch.pinned.key !== key)
    ofBranch.pinned = { base, key, record: await restorePinned(branch, base, pins, await findMeter(options)) };
  return { base, checkpoint: ofBranch.pinned.record, edits: pins };
}

/**
 * Builds a branch's request, and hands each compaction that it makes to `onCompaction`. It writes nothing. The request
 * is always built by replaying the newest checkpoint, even one just made, so every process builds the same.
 */
export async function planRequest(
  cache: ContextCache,
  ofBranch: BranchCache,
  options: ResolvedOptions,
  { isDryRun, onCompaction }: { isDryRun: boolean; onCompaction(compaction: Required<Compaction>): unknown },
): Promise<ThreadRequest> {
  const { branch, manual: asked } = options;
  let { base, checkpoint, edits } = await loadCheckpoint(cache, ofBranch, options);
  const recall = new RequestRecall(await loadRecalled(ofBranch, branch), { branch, isDryRun });
  let last: Required<Compaction> | undefined;
  let manual: ThreadRequest["manual"];
  let hasTriedSkim = false;
  let [reach, driftBefore] = [ofBranch.messages.size + PAGE_SIZE, 0];
  /** The size of the request before each compaction at its end. */
  const sizes: number[] = [];

  const startCut = async ({ history, plan }: PlannedHistory, room = history.settings.room) => {
    const through = plan.slots.reduce((most, { exchange }) => Math.max(most, seqRange(exchange).to), 0);
    const newest = asked?.summary && asked.summary.to <= through ? asked.summary : await branch.summary(through);
    const summary = newest && { handle: rangeHandle(newest.from, newest.to), text: newest.text };
    const known = last ?? (ofBranch.lastCompaction?.checkpoint === base ? ofBranch.lastCompaction : undefined);
    const ledger = known?.ledger ?? (await loadLedger(options));
    return { before: { ...plan, ledger }, settings: { ...history.settings, room, summary } };
  };
  const record = async (
    cause: Checkpoint["cause"],
    planned: PlannedHistory,
    after: PlanState,
    settings: PlanSettings,
    isSkim?: true,
  ) => {
    last = { checkpoint: { ...makeCheckpoint(cause, planned, after, settings), isSkim }, ledger: after.ledger };
    [checkpoint, edits] = [last.checkpoint, []];
    const isAtEnd = cause !== "erasure" && planned.added === planned.history.exchanges.length;
    recall.followCompaction(after, checkpoint.through, isAtEnd);
    await onCompaction(last);
    // A backlog can take many seconds, and the memory store never gives the event loop a turn.
    await nextTurn();
  };

  /** Returns whether it folded anything. */
  const skimBacklog = async (room: number): Promise<boolean> => {
    const [start, end] = [checkpoint, await findSkimEnd(branch, checkpoint, room)];
    hasTriedSkim = true;
    for (;;) {
      const batch = await readBatchToSkim(options, checkpoint, end);
      if (!batch) break;
      const { before, settings } = await startCut(batch);
      const after = skim(before, settings);
      // The planner will cut deeper, or say what cannot fit.
      if (after.tokens > settings.room) break;
      await record("overflow", batch, after, settings, true);
    }
    return checkpoint !== start;
  };

  if (checkpoint?.erased) {
    const { built } = await buildFromLog(
      cache,
      ofBranch,
      { ...options, tail: "", readsCutText: true },
      checkpoint.needs,
      { checkpoint, recalled: recall.blocks },
    );
    const { before, settings } = await startCut(built);
    const maxTokens = Math.max(checkpoint.tokensAfter - before.tokens, checkpoint.erased.digestChars / 3);
    // The new checkpoint is measured against the context as it was last sent, with its old digest.
    const sent = { ...built, plan: { ...built.plan, tokens: checkpoint.tokensAfter } };
    await record("erasure", sent, rewriteDigest(before, Math.ceil(maxTokens), settings), settings);
  }
  for (;;) {
    const later = await branch.seqs({ after: checkpoint?.through }, reach + 1);
    const { usage, thinking } = branch.place;
    const decisions = {
      checkpoint,
      usage: last ? undefined : usage,
      thinking,
      isRepeat: options.isRepeat,
      recalled: recall.blocks,
      edits: [...edits, ...recall.losses],
    };
    const { built, settings, messages } = await buildFromLog(
      cache,
      ofBranch,
      options,
      [...(checkpoint?.needs ?? []), ...later],
      decisions,
    );
    const isAtEnd = built.added === built.history.exchanges.length;
    if (isAtEnd && later.length > reach) {
      reach *= 2;
      continue;
    }
    const records = messages.map((one) => one.record);
    driftBefore = Math.max(driftBefore, built.drift);
    if (isAtEnd && asked && !manual && (built.kind === "request" || !asked.followsOverflow)) {
      const { before, settings } = await startCut(built);
      manual = { before, after: asked.cut(before, settings, records), tokensBefore: built.tokens };
      if (manual.after !== before) {
        await record(asked.cause, built, manual.after, settings);
        continue;
      }
    }
    if (built.kind === "request") {
      if (!asked && !options.isRepeat && (await recall.choose(built))) continue;
      const choices = recall.listUnrecorded(
        settings.policy.recall !== "project" && !findersFor(branch).own.vectors.hasEmbedder,
      );
      const hasLostPassages = recall.losses.length > 0;
      return { ...built, records, driftBefore, manual, choices, hasLostPassages, startCut: () => startCut(built) };
    }
    if (!isAtEnd && !hasTriedSkim && (await skimBacklog(built.room))) continue;
    if (recall.dropFreshBlocks()) continue;
    if (isAtEnd) checkProgress(built, sizes, settings.budget);
    const cut = await startCut(built, Math.max(1, built.room));
    await record(
      "overflow",
      built,
      compact(cut.before, cut.settings, recall.hasFreshBlock ? [] : undefined),
      cut.settings,
    );
  }
}

/**
 * The first compaction can add tokens where it joins what is left. From the second on, each must make the request
 * smaller, or planning would never end.
 */
function checkProgress({ plan, history, room, tokens }: DueCompaction, sizes: number[], budget: number): void {
  if (sizes.push(tokens) > 2 && tokens >= (sizes.at(-2) ?? 0))
    throw contextTooLarge(plan, { ...history.settings, room }, budget);
}
