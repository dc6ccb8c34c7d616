import type { ThreadfoldError } from "../core/errors.js";
import { Branch, listSeqs } from "../log/branch.js";
import { listAllRuns } from "../log/copy.js";
import { type Log, PAGE_SIZE } from "../log/log.js";
import { readUndamaged } from "../log/read-text.js";
import { type Head, LANES, newestSeq } from "../log/records.js";
import { randomText } from "../platform/crypto.js";
import { nextTurn } from "../platform/event-loop.js";
import { prepareMessage } from "./embedded-text.js";
import { BATCH_SIZE, type EmbedderClient, embeddingFailed, ModelChange } from "./embedder-client.js";
import { eraseVectors } from "./erase-vectors.js";
import type { Pgvector } from "./pgvector.js";
import { encodeVector } from "./vector.js";
import {
  type Entry,
  isSettled,
  matchModel,
  NO_VECTORS,
  readEntries,
  readState,
  type StoredModel,
  writeEntry,
  writeState,
} from "./vector-records.js";

interface CatchUpOptions {
  readonly client: EmbedderClient;
  readonly pgvector: Pgvector;
  readonly signal: AbortSignal;
  onRefusal(error: ThreadfoldError): void;
}

interface MessageText {
  readonly seq: number;
  readonly hash: string;
  readonly text: string;
}

/** The results for the messages after the seq `after`, up to `through`. */
interface Batch {
  readonly after: number;
  readonly through: number;
  readonly entries: ReadonlyMap<number, Entry>;
  readonly last: MessageText | undefined;
}

/** An embedder whose answers are random, or two processes with different models, would start again for ever. */
const MAX_MODEL_CHANGES = 2;

const HASHED = LANES.message.pick({ hash: true });

/** Embeds the first few messages of `page` that are not settled. */
async function embedBatch(log: Log, model: StoredModel, page: readonly number[], options: CatchUpOptions) {
  const known = await readEntries(log, model, page);
  const due = page.filter((_, at) => !isSettled(known[at]));
  const seqs = due.slice(0, BATCH_SIZE);
  const messages = await readUndamaged(
    log,
    seqs,
    (message, { seq, hash }): MessageText => ({ seq, hash, text: prepareMessage(message) }),
  );
  const withText = messages.filter(({ text }) => text !== "");
  const texts = withText.map(({ text }) => text);
  const answers = await options.client.embedEach(texts, model, options.signal);

  const entries = new Map<number, Entry>(seqs.map((seq) => [seq, {}]));
  for (const [at, { seq }] of withText.entries()) {
    const answer = answers[at];
    if (typeof answer === "string") {
      entries.set(seq, { refusals: (known[page.indexOf(seq)]?.refusals ?? 0) + 1 });
      options.onRefusal(embeddingFailed(`The embedder works for other messages, but failed on #${seq}: ${answer}`));
    } else entries.set(seq, { vector: answer });
  }
  return { entries, through: (due.length > BATCH_SIZE ? seqs : page).at(-1) ?? 0, last: messages.at(-1) };
}

/** Stores nothing, and returns false, if the messages or the model may have changed since `head`. */
function storeBatch(log: Log, head: Head, model: StoredModel, { after, through, entries, last }: Batch) {
  return log.commit(async (draft) => {
    const state = await readState(log);
    if (draft.head.epoch !== head.epoch || state?.model?.id !== model.id) return false;
    // A store that has lost writes gives their seqs to other messages.
    if (through > newestSeq(draft.head)) return false;
    if (last && (await log.cached([`message/${last.seq}`], HASHED))[0]?.hash !== last.hash) return false;

    for (const [seq, entry] of entries) writeEntry(draft, model, seq, entry);
    const [refused = through + 1] = [...entries].find(([, entry]) => !isSettled(entry)) ?? [];
    const settled = state.settled >= after ? Math.max(state.settled, refused - 1) : state.settled;
    if (entries.size > 0 || settled > state.settled)
      writeState(draft, { ...state, settled, newest: Math.max(state.newest, through) });
    return true;
  });
}

/** Records the embedder's model as the thread's, unless it already is. */
async function adoptModel(log: Log, { client, signal }: CatchUpOptions): Promise<void> {
  const model = await client.identify(signal);
  await log.commit(async (draft) => {
    const state = await readState(log);
    if (matchModel(state, model)) return;
    const stored = { id: randomText(6, "base64url"), name: model.name, probe: encodeVector(model.probe) };
    writeState(draft, { ...NO_VECTORS, epoch: state?.epoch ?? draft.head.epoch, model: stored });
  });
}

/** Embeds each message of a thread, on any branch, that is not settled. It checks those after `recheckAfter` again. */
export async function catchUp(log: Log, recheckAfter: number, options: CatchUpOptions): Promise<void> {
  const { client, pgvector, signal } = options;
  let cursor: number | undefined;
  let modelChanges = 0;
  // With a store and an embedder in this process, nothing else here would let a turn in.
  for (; ; await nextTurn()) {
    signal.throwIfAborted();
    const head = await log.head();
    if (newestSeq(head) === 0) return;
    const state = await readState(log);
    const model = matchModel(state, client.model);
    if (state && state.epoch < head.epoch) {
      await eraseVectors(log, head, pgvector);
      cursor = undefined;
    } else if (!state || !model) {
      if (++modelChanges > MAX_MODEL_CHANGES)
        throw embeddingFailed("The model keeps changing. Give every process an embedder with the same model");
      await adoptModel(log, options);
      cursor = undefined;
    } else {
      const after: number = cursor ?? Math.min(state.settled, recheckAfter);
      const page = listSeqs(await listAllRuns(new Branch(log, head)), after, PAGE_SIZE);
      if (page.length === 0) return;
      const batch = await embedBatch(log, model, page, options).catch((error) =>
        error instanceof ModelChange ? undefined : Promise.reject(error),
      );
      cursor = batch && (await storeBatch(log, head, model, { after, ...batch })) ? batch.through : undefined;
    }
  }
}
