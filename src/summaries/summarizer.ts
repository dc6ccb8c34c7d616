import type { Usage } from "../formats/usage.js";

export interface SummaryRequest {
  /** The system prompt. */
  readonly system: string;
  /** Plain text: the transcript with its secrets redacted, or the notes to condense, and then the instruction. */
  readonly prompt: string;
  /** The most tokens that the model may write. */
  readonly maxOutputTokens: number;
  /** Aborts at the deadline, and when the memory is closed or the thread deleted. */
  readonly signal: AbortSignal;
}

export interface SummaryReply {
  /** The summary. */
  readonly text: string;
  /** In any provider's words. One that does not say that the text ended by itself makes it a failure. */
  readonly finishReason?: string | null;
  /** A `Usage`, or the provider's own usage as it came. */
  readonly usage?: Partial<Usage> | object | null;
}

/** Asks a model, with no tools. It may throw: nothing is lost by that. */
export interface Summarizer {
  (request: SummaryRequest): Promise<SummaryReply>;
  /** Gives its window, how much it can write, its way of counting and the cost of a summary. */
  readonly model?: string;
  /** Its context window in tokens, where the model's is unknown or wrong. */
  readonly window?: number;
}

export interface SummaryOptions {
  /** Replaces the instruction that follows the transcript. */
  readonly prompt?: string;
  /** The most tokens in a summary, over all its stretches. Default: the larger of 1,024 and 7% of the room. */
  readonly maxTokens?: number;
  /** How long one call may take. Default 60, or 120 for a call that asks for notes of over 2,048 tokens. */
  readonly timeoutSeconds?: number;
}
