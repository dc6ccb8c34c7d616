import { hasCode, messageOf } from "../core/errors.js";
import { checkOptions, name, options } from "../core/options.js";
import { measure } from "../core/values.js";
import { LEDGER_VERSION, type Ledger } from "../digest/ledger.js";
import { codecFor } from "../formats/codecs.js";
import {
  addCompactions,
  copyMessages,
  type Draft,
  draftThread,
  unpackLedger,
  upgradeThinking,
  writeBody,
  writeChoices,
} from "../log/index.js";
import { randomUUID } from "../platform/crypto.js";
import type { Memory, Thread } from "../threads/index.js";
import { addThread, checkImported } from "../threads/internal.js";
import { type Document, damagedExport, readDocument, withCleanBody } from "./document.js";
import { addSnapshot } from "./snapshot.js";

export interface ImportOptions {
  /** The id of the new thread. Defaults to a new UUID. */
  readonly id?: string;
  /** The project of the new thread. Defaults to the exported thread's project. */
  readonly project?: string;
}

const OPTIONS = options({ id: name, project: name });

/** Leaves room to go on, under the longest seq that a handle can hold. */
const MAX_SEQ = 10 ** 14;

function checkMessages({ messages, snapshot }: Document): void {
  if (Math.max(snapshot.version, snapshot.lastSeq ?? 0) > MAX_SEQ) throw damagedExport("snapshot.version is too large");
  for (const [at, { seq, format, message }] of messages.entries()) {
    const last = messages[at - 1]?.seq ?? 0;
    if (seq <= last || seq > MAX_SEQ) throw damagedExport(`messages[${at}].seq cannot follow the message #${last}`);
    measure(message, `messages[${at}].message`);
    checkExported(() => codecFor(format).read(message, `messages[${at}].message`));
  }
}

function checkExported(check: () => unknown): void {
  try {
    check();
  } catch (cause) {
    if (!hasCode(cause, "invalid_input") && !hasCode(cause, "invalid_config")) throw cause;
    throw damagedExport(messageOf(cause).replace(/\.( .*)?$/s, ""), cause);
  }
}

function readExportedLedger({ ledger }: Document): Ledger | undefined {
  try {
    return ledger?.version === LEDGER_VERSION ? unpackLedger(ledger.packed) : undefined;
  } catch (cause) {
    throw damagedExport("its ledger cannot be read", cause);
  }
}

function addDecisions(draft: Draft, document: Document): void {
  const { messages, compactions, summaries } = document;
  const seqs = new Set(messages.map(({ seq }) => seq));
  const checkHas = (needed: readonly number[], path: string): void => {
    const lost = needed.find((seq) => !seqs.has(seq));
    if (lost !== undefined) throw damagedExport(`${path} refers to the message #${lost}, which it does not have`);
  };
  for (const [at, { through, needs }] of compactions.entries()) checkHas([through, ...needs], `compactions[${at}]`);
  const findLedger = (at: number) => (at === compactions.length - 1 ? readExportedLedger(document) : undefined);
  addCompactions(
    draft,
    compactions.map((checkpoint, at) => ({ checkpoint, ledger: findLedger(at) })),
  );
  // An export never refers to another thread, and one that has been edited to do so must not read it.
  const recalled = document.recalled?.map(({ passages, ...choice }) => ({
    ...choice,
    passages: passages.filter(({ thread }) => !thread),
  }));
  if (recalled) writeChoices(draft, recalled);
  for (const [at, summary] of summaries.entries()) {
    checkHas([summary.from, summary.to], `summaries[${at}]`);
    draft.setPlace({ summary: draft.add("summary", { ...summary, previous: draft.place.summary }) });
  }
}

/**
 * Creates a thread from an exported snapshot, in any store, and returns it. `exported` is the JSON text or its parsed
 * value. The new thread has the snapshot's context byte for byte, and keeps the snapshot so that you can restore it. It
 * is stored whole or not at all.
 *
 * @throws {ThreadfoldError} `invalid_input` if the export is damaged or is not a snapshot, `store_too_new` if a later
 * release wrote it, `too_large` past 256 MB, or `conflict` if the id is taken.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { createSnapshot, exportSnapshot, importSnapshot } from "threadfold/snapshots";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread();
 * await thread.append({ role: "user", content: "Where is order 7731?" });
 * const { id } = await createSnapshot(thread);
 *
 * const fork = await importSnapshot(memory, await exportSnapshot(thread, id), { id: "fork" });
 * console.log(fork.id, (await fork.recall("#1")).text);
 * ```
 * ```text
 * fork Where is order 7731?
 * ```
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
  const document = withCleanBody(readDocument(exported));
  const { snapshot, state, body } = document;
  const { version, lastSeq = version } = snapshot;
  checkExported(() => checkImported(state.settings, body));
  const draft = draftThread(given.id ?? randomUUID(), given.project ?? snapshot.project, state.settings);
  checkMessages(document);
  copyMessages(draft, document.messages, { lastSeq, version });
  addDecisions(draft, document);
  draft.setPlace({
    body: body && writeBody(draft, body, undefined, body.at),
    usage: state.anchor,
    ceiling: state.ceiling,
    thinking: upgradeThinking(state.thinking, lastSeq),
  });
  addSnapshot(draft, { id: snapshot.id, at: snapshot.at, metadata: snapshot.metadata });
  return addThread(memory, draft);
}
