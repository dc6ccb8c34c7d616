import { setImmediate } from "node:timers/promises";
import { compact } from "../../compaction/compact.js";
import { seqRange } from "../../compaction/exchange.js";
import type { PlanSettings } from "../../compaction/settings.js";
import type { PlanState } from "../../compaction/state.js";
import { type BuiltRequest, buildRequest, type DueCompaction } from "../../request/build-request.js";
import { contextTooLarge } from "../../request/cannot-fit.js";
import { makeCheckpoint } from "../../request/checkpoint.js";
import type { Checkpoint } from "../../request/checkpoint-record.js";
import { liveRuns, seqsOf } from "../log/branch.js";
import { PAGE_SIZE } from "../log/log.js";
import type { MessageRecord } from "../log/records.js";
import { summaryAt, toSummary } from "../log/summaries.js";
import type { Brief } from "./brief.js";
import { loadLedger } from "./ledgers.js";
import { readInputs } from "./scene.js";
import type { Made, Window } from "./window.js";

export interface Planned extends BuiltRequest {
  readonly records: readonly MessageRecord[];
  /** The most that the provider's likely count was above ours, before any compaction that was made for this request. */
  readonly driftBefore: number;
  /** What a compaction would start from, if one were made now. */
  startCut(): Promise<{ before: PlanState; settings: PlanSettings }>;
  /** Present if the caller asked for a compaction. `after` is `before` where it cut nothing. */
  readonly demanded?: { readonly before: PlanState; readonly after: PlanState; readonly tokensBefore: number };
}

/**
 * Builds a thread's request, and hands each compaction that it makes to `onCompaction`. It writes nothing. The request is
 * always built by replaying the newest checkpoint, even one just made, so every process builds the same.
 */
export async function planRequest(
  window: Window,
  brief: Brief,
  onCompaction: (made: Made) => unknown,
): Promise<Planned> {
  const { head, demand } = brief;
  let checkpoint: Checkpoint | undefined = await window.checkpoint(head.checkpoint);
  let last: Made | undefined;
  let demanded: Planned["demanded"];
  let [reach, driftBefore] = [window.length + PAGE_SIZE, 0];
  /** The size of the request before each compaction at its end. */
  const sizes: number[] = [];

  const startCut = async ({ history, plan }: BuiltRequest | DueCompaction, room = history.settings.room) => {
    const through = plan.slots.reduce((last, { exchange }) => Math.max(last, seqRange(exchange).to), 0);
    const summary =
      demand?.summary && demand.summary.to <= through ? demand.summary : await summaryAt(window.log, head, through);
    const known = [last, window.ledger].find((one) => one && one.checkpoint === checkpoint);
    const ledger = known?.ledger ?? (await loadLedger(window.log, brief, head.checkpoint));
    return {
      before: { ...plan, ledger },
      settings: { ...history.settings, room, summary: summary && toSummary(summary) },
    };
  };
  const record = async (
    cause: Checkpoint["cause"],
    built: BuiltRequest | DueCompaction,
    after: PlanState,
    settings: PlanSettings,
  ) => {
    checkpoint = makeCheckpoint(cause, built, after, settings);
    last = { checkpoint, ledger: after.ledger };
    await onCompaction(last);
    // A backlog can take many seconds, and the memory store never gives the event loop a turn.
    await setImmediate();
  };

  for (;;) {
    const later = seqsOf(await liveRuns(window.log, head, checkpoint?.through), reach + 1);
    const records = await window.moveTo([...(checkpoint?.needs ?? []), ...later]);
    const { entries, settings } = await readInputs(window, brief, records);
    const decisions = { checkpoint, usage: last ? undefined : head.anchor, thinking: head.thinking };
    const built = buildRequest(entries, { memo: window.memo, decisions }, settings);
    window.memo = built.memo;
    const isAtEnd = built.added === built.history.exchanges.length;
    if (isAtEnd && later.length > reach) {
      reach *= 2;
      continue;
    }
    driftBefore = Math.max(driftBefore, built.drift);
    if (isAtEnd && demand && !demanded && (built.kind === "request" || !demand.followsOverflow)) {
      const { before, settings } = await startCut(built);
      demanded = { before, after: demand.cut(before, settings, records), tokensBefore: built.tokens };
      if (demanded.after !== before) {
        await record(demand.cause, built, demanded.after, settings);
        continue;
      }
    }
    if (built.kind === "request") return { ...built, records, driftBefore, demanded, startCut: () => startCut(built) };
    // The first cut leaves seams and changes the count, so only from the second on must each leave the request smaller.
    if (isAtEnd && sizes.push(built.tokens) > 2 && built.tokens >= (sizes.at(-2) ?? 0))
      throw contextTooLarge(built.plan, { ...built.history.settings, room: built.room }, settings.budget);
    const cut = await startCut(built, Math.max(1, built.room));
    await record("overflow", built, compact(cut.before, cut.settings), cut.settings);
  }
}
