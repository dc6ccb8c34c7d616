import type { ThreadfoldError } from "../core/errors.js";
import type { Usage } from "../formats/usage.js";
import type { STRATEGIES } from "../request/checkpoint-record.js";

/**
 * Why a compaction was made: `"overflow"` (the history outgrew its room), `"cleanup"`, `"erasure"`, or the strategy
 * that was passed to `compact`.
 */
export type CompactionCause = "overflow" | "cleanup" | "erasure" | (typeof STRATEGIES)[number];

/** A compaction was stored. */
export interface CompactionEvent {
  /** The kind of event. */
  readonly type: "compaction";
  /** The thread's id. */
  readonly thread: string;
  /** Why the compaction was made. */
  readonly cause: CompactionCause;
  /** The history's tokens before the compaction, without the system prompt and tools. */
  readonly tokensBefore: number;
  /** The history's tokens after the compaction. */
  readonly tokensAfter: number;
}

/** A summary was stored. */
export interface SummaryEvent {
  /** The kind of event. */
  readonly type: "summary";
  /** The thread's id. */
  readonly thread: string;
  /** The range of messages that the summary covers, such as `#1-212`. */
  readonly handle: string;
  /** The tokens that the summarizer's calls used, if it reported them. */
  readonly usage?: Usage;
  /** The cost of those calls in dollars, if the summarizer names a model with a known price. */
  readonly cost?: number;
}

/** Work that the conversation can do without has failed, such as a summary, an embedding or a daily log entry. */
export interface FailureEvent {
  /** The kind of event. */
  readonly type: "failure";
  /** The thread's id. */
  readonly thread: string;
  /** What went wrong. */
  readonly error: ThreadfoldError;
}

/** The store is configured in a way that can lose messages. */
export interface WarningEvent {
  /** The kind of event. */
  readonly type: "warning";
  /** Always empty, because the warning concerns every thread. */
  readonly thread: "";
  /** What is wrong, and which setting to change. */
  readonly message: string;
}

/** What a memory's `onEvent` listener receives. No event quotes a message. */
export type MemoryEvent = CompactionEvent | SummaryEvent | FailureEvent | WarningEvent;

/** An error in the listener is ignored. It must not fail a turn, and the library has nowhere to print it. */
export function makeEmitter(onEvent: ((event: MemoryEvent) => unknown) | undefined): (event: MemoryEvent) => void {
  const tell = async (event: MemoryEvent) => onEvent?.(event);
  return (event) => void tell(event).catch(() => {});
}
