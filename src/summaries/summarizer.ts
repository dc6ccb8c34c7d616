import type { Usage } from "../formats/usage.js";

export interface SummaryRequest {
  /** The system prompt to send. */
  readonly system: string;
  /**
   * The user message to send: a transcript with its secrets redacted (or earlier notes to shorten), and then the
   * instruction.
   */
  readonly prompt: string;
  /** The output limit to set on the call. */
  readonly maxOutputTokens: number;
  /** Aborts when the call times out, the memory is closed or the thread is deleted. */
  readonly signal: AbortSignal;
}

export interface SummaryReply {
  /** The summary. */
  readonly text: string;
  /**
   * Why the model stopped, in the provider's own words. A reason other than a normal end, such as `"length"`, rejects
   * the reply.
   */
  readonly finishReason?: string | null;
  /** The tokens used: a `Usage`, or the provider's own usage object. */
  readonly usage?: Partial<Usage> | object | null;
}

/**
 * A function that sends one prompt to a model, with no tools, and returns its reply. If it throws, no messages are
 * lost.
 */
export interface Summarizer {
  (request: SummaryRequest): Promise<SummaryReply>;
  /** The model's name, used to look up its context window, output limit, tokenizer and prices. */
  readonly model?: string;
  /** The model's context window in tokens. Set this if the built-in figure is missing or wrong. */
  readonly window?: number;
}

export interface SummaryOptions {
  /** Your own instruction to the summarizer. It replaces the default one, which follows the transcript. */
  readonly prompt?: string;
  /** The maximum size of the whole summary, in tokens. Default: 1,024 or 7% of the room, whichever is larger. */
  readonly maxTokens?: number;
  /** The timeout for one call. Default: 60, or 120 for a call that asks for more than 2,048 tokens. */
  readonly timeoutSeconds?: number;
}
