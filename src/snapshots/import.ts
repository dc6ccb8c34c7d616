import { randomUUID } from "node:crypto";
import { hasCode, messageOf } from "../core/errors.js";
import { checkOptions, options } from "../core/options.js";
import { measure } from "../core/values.js";
import { LEDGER_VERSION } from "../digest/ledger.js";
import { codecFor } from "../formats/codecs.js";
import { addLedgers } from "../threads/context/ledgers.js";
import { unpackLedger } from "../threads/context/packed-ledger.js";
import type { Draft } from "../threads/log/draft.js";
import { type Memory, StoredMemory } from "../threads/memory.js";
import { name, SCHEMAS } from "../threads/options.js";
import type { Thread } from "../threads/thread.js";
import { givenBody } from "../threads/writes/body.js";
import { copyMessages } from "../threads/writes/copy.js";
import { draftThread } from "../threads/writes/create.js";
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

function checkMessages({ messages, snapshot }: Document): void {
  if (snapshot.version > MAX_SEQ) throw damagedExport("snapshot.version is too large");
  for (const [at, { seq, format, message }] of messages.entries()) {
    const last = messages[at - 1]?.seq ?? 0;
    if (seq <= last || seq > MAX_SEQ) throw damagedExport(`messages[${at}].seq cannot follow the message #${last}`);
    measure(message, `messages[${at}].message`);
    checking(() => codecFor(format).read(message, `messages[${at}].message`));
  }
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

function addLedger(draft: Draft, { ledger: given, compactions }: Document): void {
  const [number, checkpoint] = [draft.head.checkpoint, compactions.at(-1)];
  if (given?.version !== LEDGER_VERSION || !number || !checkpoint) return;
  try {
    addLedgers(draft, [{ number, checkpoint, ledger: unpackLedger(given.packed) }]);
  } catch (cause) {
    throw damagedExport("its ledger cannot be read", cause);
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
  checkMessages(document);
  copyMessages(draft, document.messages, snapshot.version);
  addDecisions(draft, document);
  addLedger(draft, document);
  if (body) checking(() => givenBody(body.body, body.format ?? state.settings.format));
  draft.set({ ...state, body: body && draft.add("body", body) });
  draft.renewExpiry();
  draft.set({ origin: addSnapshot(draft, { id: snapshot.id, at: snapshot.at, metadata: snapshot.metadata }) });
  return StoredMemory.create(memory, draft);
}
