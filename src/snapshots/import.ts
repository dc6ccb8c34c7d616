import { randomUUID } from "node:crypto";
import { hasCode, messageOf } from "../core/errors.js";
import { checkOptions, options } from "../core/options.js";
import { CODECS } from "../formats/codecs.js";
import type { Draft } from "../threads/log/draft.js";
import { versionOf } from "../threads/log/records.js";
import { type Memory, StoredMemory } from "../threads/memory.js";
import { name, SCHEMAS } from "../threads/options.js";
import type { Thread } from "../threads/thread.js";
import { chainOf } from "../threads/writes/batch.js";
import { givenBody } from "../threads/writes/body.js";
import { draftThread } from "../threads/writes/create.js";
import { endRun } from "../threads/writes/rewind.js";
import { type Document, damagedExport, readDocument } from "./document.js";
import { addSnapshot } from "./snapshot.js";

export interface ImportOptions {
  /** Of the new thread. Default: a new UUID. */
  readonly id?: string;
  /** Default: that of the thread which was exported. */
  readonly project?: string;
}

const OPTIONS = options({ id: name, project: name });

/** Leaves room to go on, under the longest seq that a handle can hold. */
const MAX_SEQ = 10 ** 14;

/** Passes over the seqs up to `version`, whose messages had been abandoned. */
function skipTo(draft: Draft, version: number, path: string): void {
  const [last, { branch, counts }] = [versionOf(draft.head), draft.head];
  if (version < last || version > MAX_SEQ) throw damagedExport(`${path} cannot follow the message #${last}`);
  if (version === last) return;
  draft.set({ counts: { ...counts, message: version } });
  const before = endRun(draft, { from: branch.from, to: last, before: branch.before });
  draft.set({ branch: { ...branch, from: version + 1, before } });
}

/** Handles are in the digest and in the model's own words, so every message keeps its seq, and a gap stays a gap. */
function addMessages(draft: Draft, { messages, snapshot }: Document): void {
  for (const [at, record] of messages.entries()) {
    const { seq, format, message } = record;
    checking(() => CODECS[format ?? "openai-chat"].read(message, `messages[${at}].message`));
    skipTo(draft, seq - 1, `messages[${at}].seq`);
    const chain = chainOf(draft.head.branch.chain, message, format);
    draft.add("message", { ...record, chain });
    draft.set({ branch: { ...draft.head.branch, count: at + 1, chain } });
  }
  skipTo(draft, Math.max(snapshot.version, versionOf(draft.head)), "snapshot.version");
}

function checking(check: () => unknown): void {
  try {
    check();
  } catch (cause) {
    if (!hasCode(cause, "invalid_input") && !hasCode(cause, "invalid_config")) throw cause;
    throw damagedExport(messageOf(cause).replace(/\.( .*)?$/s, ""), cause);
  }
}

function addDecisions(draft: Draft, { messages, compactions, summaries }: Document): void {
  const seqs = new Set(messages.map(({ seq }) => seq));
  const checkHas = (needed: readonly number[], path: string): void => {
    const lost = needed.find((seq) => !seqs.has(seq));
    if (lost !== undefined) throw damagedExport(`${path} refers to the message #${lost}, which it does not have`);
  };
  for (const [at, checkpoint] of compactions.entries()) {
    checkHas([checkpoint.through, ...checkpoint.needs], `compactions[${at}]`);
    draft.set({ checkpoint: draft.add("checkpoint", { ...checkpoint, previous: draft.head.checkpoint }) });
  }
  for (const [at, summary] of summaries.entries()) {
    checkHas([summary.from, summary.to], `summaries[${at}]`);
    draft.set({ summary: draft.add("summary", { ...summary, previous: draft.head.summary }) });
  }
}

/**
 * Makes a new thread of an exported snapshot, in any store. Its context is the snapshot's, byte for byte, and it has
 * that snapshot to go back to. It is stored whole or not at all.
 *
 * @throws {ThreadfoldError} `invalid_input` for a damaged or foreign export, `store_too_new`, `too_large` or `conflict`.
 */
export function importSnapshot<B = Record<string, unknown>>(
  memory: Memory,
  exported: string | object,
  given?: ImportOptions,
): Promise<Thread<B>>;
export async function importSnapshot(
  memory: Memory,
  exported: string | object,
  given: ImportOptions = {},
): Promise<unknown> {
  checkOptions(given, OPTIONS);
  const document = readDocument(exported);
  const { snapshot, state, body } = document;
  checking(() => checkOptions(state.settings, SCHEMAS.thread));
  const { draft } = draftThread(given.id ?? randomUUID(), { project: given.project ?? snapshot.project }, undefined);
  addMessages(draft, document);
  addDecisions(draft, document);
  if (body) checking(() => givenBody(body.body, body.format ?? state.settings.format));
  draft.set({ ...state, body: body && draft.add("body", body) });
  draft.renewExpiry();
  draft.set({ origin: addSnapshot(draft, { id: snapshot.id, at: snapshot.at, metadata: snapshot.metadata }) });
  return StoredMemory.create(memory, draft);
}
