import { checkOptions } from "../../core/options.js";
import { addMessages } from "../../log/add-messages.js";
import { addAgentCompactions, type ImportedCompaction } from "../../log/agent-compactions.js";
import type { Draft } from "../../log/draft.js";
import type { Incoming } from "../../log/incoming.js";
import type { Head } from "../../log/records.js";
import { randomUUID } from "../../platform/crypto.js";
import { SCHEMAS } from "../option-schemas.js";
import type { ThreadOptions } from "../options.js";
import { newThread } from "./create.js";

/** One branch of a conversation, from its first message. */
export interface ImportedHistory {
  readonly messages: readonly Incoming[];
  readonly compactions?: readonly ImportedCompaction[];
}

/** What tells one log from another, and an earlier copy of it from a later one. */
export type ImportSource = Omit<NonNullable<Head["imported"]>, "tip">;

export const checkThreadOptions = (options: ThreadOptions): void => checkOptions(options, SCHEMAS.thread);

/**
 * A new thread with its first messages, checked as by `createThread` and `append`, for `addThread` to store in one
 * write.
 */
export function draftImport(
  options: ThreadOptions,
  { messages, compactions = [] }: ImportedHistory,
  source: ImportSource,
): Draft {
  checkThreadOptions(options);
  const { draft } = newThread(options.id ?? randomUUID(), options);
  addMessages(draft, messages, undefined);
  addAgentCompactions(
    draft,
    compactions,
    messages.map((_, at) => at + 1),
  );
  draft.set({ imported: { ...source, tip: draft.tip } });
  return draft;
}
