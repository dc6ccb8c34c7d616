import type { Message } from "../core/message.js";
import type { Meter } from "../tokens/meter.js";
import type { Output, ToolPolicy } from "../tools/outputs.js";

/** One exchange, as the digest reads it. */
export interface DigestExchange {
  readonly kind: "instruction" | "user" | "reply";
  readonly messages: readonly Message[];
  readonly outputs: readonly Output[];
  /** The tokens in the conversation up to the end of this exchange. Age is measured in these tokens. */
  readonly position: number;
  /** The command that the previous reply wrote in its text, for agents that get their outputs back as user messages. */
  readonly answers?: string;
}

/** A model's summary of the messages up to some point. It is included in every digest that is written afterwards. */
export interface Summary {
  readonly handle: string;
  readonly text: string;
}

/** Everything that a digest depends on, besides the history. */
export interface DigestSettings {
  /** The budget minus the system prompt and tools. */
  readonly room: number;
  readonly policy: ToolPolicy & { readonly excerpts: boolean };
  readonly meter: Meter;
  /** The line that tells the model how to call the recall tool, if the request has it. */
  readonly recallHint?: string;
  readonly summary?: Summary;
  /** Calls before this position contribute their actions and files, but no names or excerpts. Defaults to 0. */
  readonly quotesFrom?: number;
}
