import type { JsonObject } from "../../core/json.js";
import type { Format } from "../../formats/codec.js";
import type { ImportedCompaction } from "../../log/index.js";

interface LoggedMessage {
  readonly message: JsonObject;
  readonly at?: number;
  /** Present where it may differ from the conversation's. */
  readonly format?: Format;
}

export type LoggedCompaction = Omit<ImportedCompaction, "after">;

/** One branch of a log from its first message, with the compactions that the agent made along it. */
export interface History {
  readonly messages: readonly LoggedMessage[];
  readonly compactions: readonly ImportedCompaction[];
}

export type Step = LoggedMessage | { readonly compaction: LoggedCompaction };

export function toHistory(steps: Iterable<Step>): History {
  const messages: LoggedMessage[] = [];
  const compactions: ImportedCompaction[] = [];
  for (const step of steps)
    if ("compaction" in step) compactions.push({ ...step.compaction, after: messages.length });
    else messages.push(step);
  return { messages, compactions };
}

export const listMessages = ({ messages }: History): JsonObject[] => messages.map(({ message }) => message);
