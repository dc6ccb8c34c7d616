import type { ToolKind } from "../tools/activity.js";

/**
 * Controls how a request that is too large gets cut. Every share is a fraction of the room, which is the budget minus
 * the system prompt and tools.
 */
export interface Policy {
  /**
   * The share of the room that a compaction cuts the history down to. A lower value is cheaper, because the prompt
   * cache breaks less often. Default: `0.66`.
   */
  readonly cutTo?: number;
  /** The share of the room in which the newest messages are kept word for word. Default: `0.2`. */
  readonly recentShare?: number;
  /** How many of the latest turns are also kept word for word, as long as they fit. Default: `0`. */
  readonly protectTurns?: number;
  /** The names of tools whose outputs are kept word for word, as long as they fit. Default: none. */
  readonly protectedTools?: readonly string[];
  /**
   * The seqs (message numbers, from 1) of messages that are never cut. The rest of their exchanges stay too. Default:
   * none.
   */
  readonly pinned?: readonly number[];
  /**
   * Clips each tool output to this many tokens as soon as it arrives, even if the request fits. Pinned and protected
   * outputs are left whole. Default: no limit.
   */
  readonly maxToolOutputTokens?: number;
  /**
   * Whether a compaction may replace duplicate, superseded and unimportant tool outputs with short stubs. Default:
   * `true`.
   */
  readonly prune?: boolean;
  /** Whether the digest includes excerpts of what the assistant wrote, read and looked up. Default: `true`. */
  readonly excerpts?: boolean;
  /**
   * What each named tool does, such as `{ fetch_order: "lookup" }`. Use it where the kind is guessed wrongly from the
   * tool's arguments. Default: every kind is guessed.
   */
  readonly toolKinds?: Readonly<Record<string, ToolKind>>;
  /**
   * Whether to add cache markers to Anthropic requests, and cache points to Bedrock Converse requests. Default:
   * `false`.
   */
  readonly cacheMarkers?: boolean;
  /**
   * Whether a thread writes summaries in the background, before a compaction needs them. It applies only if the memory
   * has a summarizer. Default: `true`.
   */
  readonly summarize?: boolean;
  /**
   * Where automatic recall looks for passages that match the user's message. `"thread"` searches what was cut from this
   * conversation, `"project"` also searches the project's other threads, and `false` turns recall off. Default:
   * `"thread"`.
   */
  readonly recall?: "thread" | "project" | false;
}

export type FullPolicy = Required<Policy>;

export const DEFAULT_CUT_TO = 0.66;

export function withDefaults(policy: Policy = {}): FullPolicy {
  return {
    cutTo: policy.cutTo ?? DEFAULT_CUT_TO,
    recentShare: policy.recentShare ?? 0.2,
    protectTurns: policy.protectTurns ?? 0,
    protectedTools: policy.protectedTools ?? [],
    pinned: policy.pinned ?? [],
    maxToolOutputTokens: policy.maxToolOutputTokens ?? Number.POSITIVE_INFINITY,
    prune: policy.prune ?? true,
    excerpts: policy.excerpts ?? true,
    toolKinds: policy.toolKinds ?? {},
    cacheMarkers: policy.cacheMarkers ?? false,
    summarize: policy.summarize ?? true,
    recall: policy.recall ?? "thread",
  };
}
