import type { PlanSettings } from "../../compaction/settings.js";
import type { PlanState } from "../../compaction/state.js";
import type { JsonObject } from "../../core/json.js";
import type { Format } from "../../formats/codec.js";
import type { Draft } from "../../log/draft.js";
import type { Incoming } from "../../log/incoming.js";
import type { MessageRecord, SummaryRecord } from "../../log/records.js";
import type { Checkpoint } from "../../request/checkpoint-record.js";
import type { Body } from "../writes/body.js";

/** A compaction that the caller asks for. */
export interface ManualCompaction {
  readonly cause: Checkpoint["cause"];
  /** A summary to use instead of the branch's newest one. */
  readonly summary?: SummaryRecord;
  /** By default it is made before any compaction for an overflow, which may then not be needed. */
  readonly followsOverflow?: boolean;
  /** Returns the same state if it cuts nothing. `records` are those of the messages in it. */
  cut(state: PlanState, settings: PlanSettings, records: readonly MessageRecord[]): PlanState;
}

/** What the caller wants of one of a thread's requests. */
export interface RequestOptions {
  /** Replaces the branch's body. `null` asks for a bare array, and leaves that body alone. */
  readonly body?: Body | null;
  /** Replaces the stored body if the two match, because this one still has the SDK's live objects and credentials. */
  readonly liveBody?: Body;
  /** Text, or messages, to send last. */
  readonly tail?: string | readonly Incoming[];
  /**
   * Present for a resent history. Returns a message in the form that the caller sent this time, with its current cache
   * markers.
   */
  resent?(seq: number): JsonObject | undefined;
  /** The budget of a thread that has none and whose model's window is not known, until an overflow sets one. */
  readonly fallbackBudget?: number;
  readonly manual?: ManualCompaction;
  /** The request will go to a provider, so what is needed to rebuild it is recorded. */
  readonly isSent?: boolean;
  /** The request repeats a past one, so nothing new is recalled, and the thinking that was sent stays. */
  readonly isRepeat?: boolean;
  /** Returns a stored message in the form that it had in the past request. */
  respell?(record: MessageRecord, format: Format): JsonObject;
  /** The caller will look at the text that was cut, so it must be read. */
  readonly readsCutText?: boolean;
  /** Adds whatever must be stored in the same step as the request's compactions. */
  record?(draft: Draft): void;
  /** Called for each compaction once it is stored, or in a dry run once it is planned. */
  onCompaction?(checkpoint: Checkpoint): void;
}
