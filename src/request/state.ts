import type { Exchange } from "../compaction/exchange.js";
import type { PlanState } from "../compaction/state.js";
import type { RecallBlock } from "../recall/block.js";
import type { HistoryIndex } from "../search/history-index.js";
import type { Checkpoint, StoredCut } from "./checkpoint-record.js";
import type { ReportedUsage } from "./drift.js";
import type { RepairedHistory } from "./repair-history.js";
import type { ThinkingBinding } from "./thinking.js";

/** Work that earlier requests did on the same history. It only saves time: the request is the same without it. */
export interface Memo {
  readonly repaired?: RepairedHistory;
  readonly index?: HistoryIndex;
  /** The planner's state after `exchanges`, with the settings key and checkpoint that it is valid for. Newest last. */
  readonly plans: readonly {
    readonly key: string;
    readonly checkpoint: Checkpoint | undefined;
    readonly exchanges: readonly Exchange[];
    readonly plan: PlanState;
  }[];
}

export const EMPTY_MEMO: Memo = { plans: [] };

/** What a thread has recorded about a history. These decisions apply even if the settings have changed since. */
export interface Decisions {
  /** If there is a checkpoint, the history contains only the messages that it needs and those after it. */
  readonly checkpoint?: Checkpoint;
  readonly usage?: ReportedUsage;
  readonly thinking?: ThinkingBinding;
  /**
   * Whether this request was sent before. If so, `thinking` is kept as recorded, even if part of the body was not
   * stored.
   */
  readonly isRepeat?: boolean;
  /** The cuts that `maxToolOutputTokens` has made in large messages since the checkpoint, by seq. */
  readonly clips?: ReadonlyMap<number, readonly StoredCut[]>;
  /** The blocks recalled since the checkpoint was made. */
  readonly recalled?: readonly RecallBlock[];
  /** Anything else that has changed the history since it was sent, such as an erasure. */
  readonly edits?: readonly unknown[];
}

/** What is known from earlier requests. `fit` records nothing, so it has no `decisions`. */
export interface RequestState {
  readonly memo: Memo;
  readonly decisions?: Decisions;
}
