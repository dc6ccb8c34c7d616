import { hasCode, messageOf, ThreadfoldError } from "../core/errors.js";
import type { Derived } from "../log/derived.js";
import { type AppendEvent, Log } from "../log/log.js";
import type { Head, Identity, Run } from "../log/records.js";
import { makeSharedController } from "../platform/background.js";
import type { SeqLine } from "../search/seq-line.js";
import type { Store } from "../stores/store.js";
import { catchUp } from "./catch-up.js";
import { copyToPgvector } from "./copy-to-pgvector.js";
import { prepareText } from "./embedded-text.js";
import type { Embedder } from "./embedder.js";
import { EmbedderClient } from "./embedder-client.js";
import { EmbeddingQueue, type Job } from "./embedding-queue.js";
import { eraseVectors } from "./erase-vectors.js";
import { NearestMessages, type Neighbour } from "./nearest.js";
import { Pgvector } from "./pgvector.js";
import { norm, type QueryVector } from "./vector.js";
import { VectorCache } from "./vector-cache.js";
import { matchModel, readState } from "./vector-records.js";

export type { Neighbour, QueryVector };

interface NearestOptions {
  /** The messages that may be found. */
  readonly line: SeqLine;
  readonly limit: number;
  /** Starts no work, and so writes nothing. Default false. */
  readonly isDryRun?: boolean;
}

/** The runs of `line` from just past `after` to `through`. */
function listRuns(line: SeqLine, after: number, through: number): Run[] {
  const runs: Run[] = [];
  for (let position = 0; position < line.count; position++) {
    const [seq, last] = [line.seqAt(position), runs.at(-1)];
    if (seq <= after || seq > through) continue;
    if (last?.[1] === seq - 1) last[1] = seq;
    else runs.push([seq, seq]);
  }
  return runs;
}

/** The embeddings of one memory's threads. They cover every message on every branch. */
export class Vectors implements Derived {
  readonly hasEmbedder: boolean;
  readonly #store: Store;
  readonly #onFailure: (thread: string, error: ThreadfoldError) => void;
  readonly #pgvector: Pgvector;
  readonly #cache = new VectorCache();
  /** One for each query in flight, because a Cloudflare Worker may make none while it loads. */
  readonly #queries = new Set<AbortController>();
  #isClosed = false;
  readonly #client: EmbedderClient | undefined;
  readonly #queue: EmbeddingQueue | undefined;

  constructor(
    store: Store,
    embedder: Embedder | undefined,
    onFailure: (thread: string, error: ThreadfoldError) => void,
  ) {
    this.hasEmbedder = embedder !== undefined;
    this.#store = store;
    this.#onFailure = onFailure;
    this.#pgvector = new Pgvector(store);
    if (!embedder) return;
    const client = new EmbedderClient(embedder);
    this.#client = client;
    this.#queue = new EmbeddingQueue(
      (job, signal) => this.#embedThread(client, job, signal),
      (thread, error) => this.#report(thread, error),
    );
  }

  /**
   * `undefined` if there is no embedder, or it failed or did not answer in `waitMs`. It never throws. After a miss, calls
   * return `undefined` at once for a while, so that a dead embedder does not slow each turn.
   */
  async embedQuery(threadId: string, text: string, waitMs: number): Promise<QueryVector | undefined> {
    const query = makeSharedController();
    if (this.#isClosed) query.abort();
    this.#queries.add(query);
    try {
      const prepared = this.#client && prepareText(text);
      return prepared ? await this.#client?.embedQuery(prepared, waitMs, query.signal) : undefined;
    } catch (error) {
      this.#report(threadId, error);
      return undefined;
    } finally {
      this.#queries.delete(query);
    }
  }

  /** Best first. It never waits for the embedder, and never throws. A thread that is behind is embedded in the background. */
  async nearest(log: Log, head: Head, query: QueryVector, options: NearestOptions): Promise<Neighbour[]> {
    try {
      return await this.#findNearest(log, head, query, options);
    } catch (error) {
      this.#report(head.id, error);
      return [];
    }
  }

  follow(_log: Log, { head }: AppendEvent): void {
    this.#queue?.add(head);
  }

  async erase(log: Log, head: Head): Promise<void> {
    this.#queue?.restart((id) => id === head.id);
    if (await eraseVectors(log, head, this.#pgvector)) this.#queue?.add(head);
  }

  /** It also embeds what other processes wrote. If the embedder fails, it resolves after one try. */
  async idle(thread: Identity): Promise<void> {
    await this.#queue?.addAndWait(thread);
  }

  forget(isGone: (id: string) => boolean): void {
    this.#queue?.restart(isGone);
    this.#cache.forget(isGone);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const query of this.#queries) query.abort();
    await this.#queue?.close();
  }

  async #findNearest(log: Log, head: Head, query: QueryVector, options: NearestOptions): Promise<Neighbour[]> {
    const { line, limit, isDryRun } = options;
    const queue = isDryRun ? undefined : this.#queue;
    if (line.count === 0) return [];
    const state = await readState(log);
    // In an earlier epoch, some vectors may still be those of erased messages.
    const model = state?.epoch === head.epoch ? matchModel(state, query.model) : undefined;
    if (!state || !model || state.settled < line.tip) queue?.add(head);
    if (!state || !model || norm(query.vector) === 0) return [];

    const nearest = new NearestMessages(query, limit);
    let compared = 0;
    try {
      if (state.copied > 0 && (await this.#pgvector.isUsable())) {
        if (await this.#pgvector.compare(head.id, model, listRuns(line, 0, state.copied), nearest))
          compared = state.copied;
        else queue?.add(head, 0);
      }
    } catch (error) {
      this.#report(head.id, error);
    }
    const runs = listRuns(line, compared, state.newest);
    const unsettled = await this.#cache.compare(log, { model, epoch: state.epoch }, runs, nearest);
    if (unsettled !== undefined) queue?.add(head, unsettled - 1);
    return nearest.list();
  }

  async #embedThread(client: EmbedderClient, { thread, recheckAfter }: Job, signal: AbortSignal): Promise<void> {
    // The job opens its own `Log`, because a session's is replaced after an erasure.
    const log = new Log(this.#store, thread);
    const pgvector = this.#pgvector;
    const report = (error: unknown): void => this.#report(thread.id, error);
    await catchUp(log, recheckAfter, { client, pgvector, signal, onRefusal: report });
    // Search works without the copy in pgvector, so a failure to copy must not pause embedding.
    await copyToPgvector(log, pgvector, { model: client.model, recheckAfter, signal }).catch((error) =>
      signal.aborted ? Promise.reject(error) : report(error),
    );
  }

  #report(thread: string, error: unknown): void {
    if (this.#isClosed || hasCode(error, "not_found")) return;
    const isOurs = error instanceof ThreadfoldError && error.code === "embedding_failed";
    // The error has no `cause`, because the parse error of a damaged record may quote its text.
    const message = `The thread's vectors could not be read or stored. ${messageOf(error)}`;
    this.#onFailure(thread, isOurs ? error : new ThreadfoldError("embedding_failed", message));
  }
}
