import { setImmediate } from "node:timers/promises";
import { compact } from "../../compaction/compact.js";
import { seqRange } from "../../compaction/exchange.js";
import { addUntilDue, overflows, type Progress } from "../../compaction/planner.js";
import { type PlanSettings, planKey } from "../../compaction/settings.js";
import type { PlanState } from "../../compaction/state.js";
import type { Message } from "../../core/message.js";
import type { Ledger } from "../../digest/ledger.js";
import { leadsTo } from "../../fit/memo.js";
import type { Outcome } from "../../fit/outcome.js";
import { contextTooLarge } from "../../request/cannot-fit.js";
import { type Compaction, capture, restore } from "../../request/checkpoint.js";
import { liveRuns, seqsOf } from "../log/branch.js";
import { PAGE_SIZE } from "../log/log.js";
import type { Checkpoint, Head } from "../log/records.js";
import { summaryAt, toSummary } from "../log/summaries.js";
import { bindThinking } from "./binding.js";
import type { Brief } from "./brief.js";
import { loadLedger } from "./ledgers.js";
import { type Proposal, propose, writeProposal } from "./proposal.js";
import { type Scene, sceneOf } from "./scene.js";
import type { Made, Window } from "./window.js";

export interface Planned extends Outcome {
  /** Our own count of the request, whatever usage was reported. */
  readonly tokens: number;
  readonly tailTokens: number;
  /** How far the provider's likely count was above ours, before any compaction that was made for this request. */
  readonly drift: number;
  readonly setting: PlanSettings;
  readonly state: PlanState;
  readonly scene: Scene;
  /** As they are sent. */
  readonly messages: readonly Message[];
  /** What a compaction would start from, if one were made now. */
  startCut(): Promise<{ before: PlanState; setting: PlanSettings }>;
  /** Present if there was a demand. `after` is `before` where it cut nothing. */
  readonly demanded?: { readonly before: PlanState; readonly after: PlanState; readonly tokensBefore: number };
}

/** While a long backlog is planned, compactions are handed over this many at a time, so that memory follows the window. */
const BATCH_SIZE = 32;

/**
 * Works out one request. It writes nothing: what it decides is in `made` and `thinking`, for the caller to store.
 * The request is always built by replaying the newest checkpoint, even one just made, so every process builds the same.
 */
export class Planning {
  /** Planned and not yet stored. */
  readonly made: Made[] = [];
  thinking: Head["thinking"];
  readonly #window: Window;
  readonly #brief: Brief;
  #checkpoint: Checkpoint | undefined;
  #last: Made | undefined;
  #demanded: Planned["demanded"];
  #drift = 0;
  /** How many messages after the checkpoint are read at once. */
  #reach: number;
  /** The size of the request after the last compaction at its end. Each further one must leave it smaller. */
  #tokensAfterCut: number | undefined;

  constructor(window: Window, brief: Brief, checkpoint: Checkpoint | undefined) {
    this.#window = window;
    this.#brief = brief;
    this.#checkpoint = checkpoint;
    this.#reach = window.length + PAGE_SIZE;
    this.thinking = brief.head.thinking;
  }

  /** Gives the request, or `undefined` when `made` holds a whole batch. Then take that away, and call again. */
  async run(): Promise<Planned | undefined> {
    while (this.made.length < BATCH_SIZE || this.#tokensAfterCut !== undefined) {
      const { scene, isWhole } = await this.#read();
      const progress = this.#advance(scene);
      if (progress.next < scene.layout.exchanges.length)
        await this.#compact(scene, progress, scene.layout.setting.room);
      else if (!isWhole) this.#reach *= 2;
      else {
        const planned = await this.#finish(scene, progress);
        if (planned) return planned;
      }
    }
    return undefined;
  }

  async #read(): Promise<{ scene: Scene; isWhole: boolean }> {
    const { needs = [], through = 0 } = this.#checkpoint ?? {};
    const later = seqsOf(await liveRuns(this.#window.log, this.#brief.head, through), this.#reach + 1);
    const records = await this.#window.moveTo([...needs, ...later]);
    const scene = await sceneOf(
      this.#window,
      this.#brief,
      records,
      this.#checkpoint,
      Math.max(through, this.thinking?.after ?? 0),
    );
    return { scene, isWhole: later.length <= this.#reach };
  }

  /** Adds the messages since the checkpoint, as far as the first compaction that is due. */
  #advance({ layout: { exchanges, setting } }: Scene): Progress {
    const key = planKey(setting);
    const checkpoint = this.#checkpoint;
    const earlier = this.#window.plan;
    const resumes = earlier?.key === key && earlier.checkpoint === checkpoint && leadsTo(earlier.exchanges, exchanges);
    const { state, next } = resumes
      ? { state: earlier.state, next: earlier.exchanges.length }
      : restore(checkpoint, exchanges, setting);
    const progress = addUntilDue(state, exchanges, next, setting);
    if (!progress.isDue) this.#window.plan = { key, checkpoint, exchanges, state: progress.state };
    return progress;
  }

  /** Gives the request if it is ready. Otherwise it compacts, or takes out thinking, for the next round to see. */
  async #finish(scene: Scene, progress: Progress): Promise<Planned | undefined> {
    const { head, tail } = this.#brief;
    const { state } = progress;
    const { setting } = scene.layout;
    const proposal = propose(scene, state, this.#brief, this.#last ? undefined : head.anchor);
    this.#drift = Math.max(this.#drift, proposal.drift);
    const excess = proposal.mended.tokens + Math.max(0, proposal.drift) - scene.job.budget;
    const isOver = excess > 0 || overflows(state, setting);
    const waits = isOver && this.#brief.demand?.followsOverflow;
    if (!waits && (await this.#meetDemand(scene, progress, proposal))) return undefined;
    if (isOver) {
      await this.#cut(scene, progress, proposal, excess);
      return undefined;
    }
    const before = this.thinking;
    const prefix = { checkpoint: this.#checkpoint, repairs: proposal.repairs, hasTail: tail.length > 0 };
    this.thinking = bindThinking(before, head, scene, prefix);
    if ((this.thinking?.after ?? 0) !== (before?.after ?? 0)) return undefined;
    const { mended, tailTokens } = proposal;
    return {
      ...writeProposal(scene, proposal),
      tokens: mended.tokens,
      tailTokens,
      drift: this.#drift,
      setting,
      state,
      scene,
      messages: mended.messages,
      startCut: () => this.#start(scene, progress, setting.room),
      demanded: this.#demanded,
    };
  }

  /** Makes the compaction that the caller asked for, if there is one to make. */
  async #meetDemand(scene: Scene, progress: Progress, { mended }: Proposal): Promise<boolean> {
    const { demand } = this.#brief;
    if (!demand || this.#demanded) return false;
    const { before, setting } = await this.#start(scene, progress, scene.layout.setting.room);
    const after = demand.cut(before, setting, scene.records);
    this.#demanded = { before, after, tokensBefore: mended.tokens };
    if (after === before) return false;
    this.#tokensAfterCut = Number.POSITIVE_INFINITY;
    this.#record(scene, progress, { cause: demand.cause, before, after, settings: setting });
    return true;
  }

  async #cut(scene: Scene, progress: Progress, { mended, drift, tailTokens }: Proposal, excess: number): Promise<void> {
    const { state } = progress;
    const { setting } = scene.layout;
    const left = setting.room - tailTokens;
    const room = overflows(state, setting) ? left - Math.max(0, drift) : state.tokens - excess;
    if (this.#tokensAfterCut !== undefined) {
      if (mended.tokens >= this.#tokensAfterCut)
        throw contextTooLarge(state, { ...setting, room: Math.min(left, room) }, scene.job.budget);
      this.#tokensAfterCut = mended.tokens;
    }
    this.#tokensAfterCut ??= Number.POSITIVE_INFINITY;
    await this.#compact(scene, progress, Math.max(1, room));
  }

  async #compact(scene: Scene, progress: Progress, room: number): Promise<void> {
    const { before, setting } = await this.#start(scene, progress, room);
    this.#record(scene, progress, { cause: "overflow", before, after: compact(before, setting), settings: setting });
    // A backlog can take many seconds, and the memory store never gives the event loop a turn.
    await setImmediate();
  }

  /** Adds what only a compaction needs: the ledger, and the newest summary that tells of nothing still to come. */
  async #start(
    { layout }: Scene,
    { state }: Progress,
    room: number,
  ): Promise<{ before: PlanState; setting: PlanSettings }> {
    const { head, demand } = this.#brief;
    const through = state.slots.reduce((last, { exchange }) => Math.max(last, seqRange(exchange).to), 0);
    const record =
      demand?.summary && demand.summary.to <= through
        ? demand.summary
        : await summaryAt(this.#window.log, head, through);
    const setting = { ...layout.setting, room, summary: record && toSummary(record) };
    return { before: { ...state, ledger: await this.#ledger() }, setting };
  }

  #record(
    { layout, promptSeqs }: Scene,
    { next }: Progress,
    cut: Pick<Compaction, "cause" | "before" | "after" | "settings">,
  ): void {
    this.#checkpoint = capture({ ...cut, exchanges: layout.exchanges, added: next, promptSeqs });
    this.#last = { checkpoint: this.#checkpoint, ledger: cut.after.ledger };
    this.made.push(this.#last);
  }

  async #ledger(): Promise<Ledger> {
    const known = [this.#last, this.#window.ledger].find((one) => one && one.checkpoint === this.#checkpoint);
    return known?.ledger ?? loadLedger(this.#window.log, this.#brief, this.#brief.head.checkpoint);
  }
}
