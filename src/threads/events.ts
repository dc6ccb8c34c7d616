import type { ThreadfoldError } from "../core/errors.js";
import type { Usage } from "../formats/usage.js";
import type { Checkpoint } from "../request/checkpoint-record.js";

/** Something that happened to the thread whose id is `thread`. No event quotes its messages. */
export type MemoryEvent = { readonly thread: string } & (
  | {
      readonly type: "compaction";
      /** `"overflow"`, `"cleanup"`, `"erasure"`, or the strategy that `compact` was given. */
      readonly cause: Checkpoint["cause"];
      /** Of the history alone, without the system prompt and tools. */
      readonly tokensBefore: number;
      readonly tokensAfter: number;
    }
  | { readonly type: "summary"; readonly handle: string; readonly usage?: Usage; readonly cost?: number }
  | { readonly type: "failure"; readonly error: ThreadfoldError }
);
