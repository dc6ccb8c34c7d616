import type { Message } from "../core/message.js";
import type { Meter } from "../tokens/meter.js";
import type { Output, ToolPolicy } from "../tools/outputs.js";

/** One exchange, as the digest reads it. */
export interface DigestExchange {
  readonly kind: "instruction" | "user" | "reply";
  readonly messages: readonly Message[];
  readonly outputs: readonly Output[];
  /** How many tokens had been said by its end. Age is measured in these. */
  readonly position: number;
  /** The command that the reply before it wrote out, for agents that get their outputs back as user messages. */
  readonly answers?: string;
}

/** A model's summary of the messages up to some point. It joins each digest that is written from then on. */
export interface Summary {
  readonly handle: string;
  readonly text: string;
}

/** Everything that a digest depends on, besides the history. */
export interface DigestSettings {
  /** The budget less the system prompt and tools. */
  readonly room: number;
  readonly policy: ToolPolicy & { readonly excerpts: boolean };
  readonly meter: Meter;
  /** The line that tells the model how to call the recall tool, if the request has it. */
  readonly recallHint?: string;
  readonly summary?: Summary;
  /** Calls from before this position leave their actions and files, but no names or excerpts. Default 0. */
  readonly quotesFrom?: number;
}
