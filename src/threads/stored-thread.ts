import { ThreadfoldError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { checkOptions } from "../core/options.js";
import type { SourcedResult } from "../fit/fit.js";
import { expectObject, unexpected } from "../formats/expect.js";
import { isOverflow } from "../formats/provider-errors.js";
import type { FitResult } from "../request/report.js";
import { compactThread } from "./compact/compact.js";
import type { CompactResult } from "./compact/strategies.js";
import { summarizeAhead } from "./compact/summarize-ahead.js";
import { type Ask, briefFor, meterOf } from "./context/brief.js";
import { buildContext } from "./context/context.js";
import { recoverFrom } from "./context/recover.js";
import { checkText, copyField } from "./fields.js";
import type { Home } from "./home.js";
import { lastLiveSeq } from "./log/branch.js";
import { pendingCalls } from "./log/last-reply.js";
import { type Log, retryOnConflict } from "./log/log.js";
import { type Head, versionOf } from "./log/records.js";
import {
  type AppendOptions,
  type CompactOptions,
  type ContextOptions,
  MAX_QUERY_CHARS,
  type MessageQuery,
  type RewindOptions,
  SCHEMAS,
  type ThreadUpdate,
} from "./options.js";
import { listingOf, type ThreadInfo } from "./reads/info.js";
import { type LoggedMessage, queryMessages, querySummaries } from "./reads/query.js";
import { type Recalled, type RecallOptions, recall } from "./reads/recall.js";
import { type SearchHit, search } from "./reads/search.js";
import type { Identity, Session } from "./sessions.js";
import type { Thread } from "./thread.js";
import { checkVersion } from "./writes/add-messages.js";
import { type Appended, addBatch, append, appended, batchOf } from "./writes/append.js";
import { readBatch } from "./writes/batch.js";
import { type Body, givenBody } from "./writes/body.js";
import { positionsOf, type Resending, readResent, storeResent } from "./writes/resend.js";
import { changeSettings, changesIn } from "./writes/settings.js";
import { addLastUsage, checkUsage, storeUsage } from "./writes/usage.js";

/** Its `sources` are positions in the history that was given. */
export interface Resend extends SourcedResult {
  readonly version: number;
  /** It is stored with this request, even if the next has overtaken it. */
  reportUsage(usage: JsonObject): Promise<void>;
  /** False once a later request has added to the thread or rewound it. */
  isLatest(): Promise<boolean>;
  /** As the thread's own, but a request that has been overtaken cuts nothing. */
  recover(error: unknown): Promise<boolean>;
}

export function expectThread(thread: unknown): StoredThread {
  if (thread instanceof StoredThread) return thread;
  throw unexpected(thread, "The thread", "Pass the very object that createThread, getThread or openThread gave.");
}

/** Checks each call, copies what it was given, and queues the work. */
export class StoredThread implements Thread<unknown> {
  readonly id: string;
  readonly #identity: Identity;
  readonly #home: Home;
  /** The last body that came through this object, if it holds more than can be stored. */
  #liveBody: Body | undefined;

  constructor(home: Home, { id, life }: Identity, body?: Body) {
    this.id = id;
    this.#identity = { id, life };
    this.#home = home;
    this.#keep(body);
  }

  /** Lets the features that are built on threads reach one's log. */
  static within<T>(thread: unknown, work: (session: Session, ask: Ask) => Promise<T>): Promise<T> {
    const stored = expectThread(thread);
    return stored.#run((session) => work(session, stored.#ask));
  }

  /** For a long read of the thread as it stands after the earlier calls. It does not hold up the later ones. */
  static reading<T>(thread: unknown, work: (log: Log, head: Head) => Promise<T>): Promise<T> {
    return expectThread(thread).#read(({ log }, head) => work(log, head));
  }

  /** For work of several steps, all of which `close` must wait for. */
  static aside<T>(thread: unknown, work: () => Promise<T>): Promise<T> {
    return expectThread(thread).#home.sessions.aside(work);
  }

  /** `fit`, for an adapter or the proxy. */
  static async resend(
    thread: unknown,
    request: object,
    { update = {}, ...resending }: Omit<Resending, "settings"> & { readonly update?: ThreadUpdate },
  ): Promise<Resend> {
    const stored = expectThread(thread);
    const resent = readResent(request, { ...resending, settings: changesIn(update, stored.#home.policy) });
    const { log, head, seq, ...outcome } = await stored.#request((session) => storeResent(session, resent));
    return {
      ...outcome,
      sources: await positionsOf(log, head, outcome.sources),
      ...stored.#followUp(versionOf(head), seq),
    };
  }

  async append(messages: object | readonly object[], options: AppendOptions = {}): Promise<Appended> {
    checkOptions(options, SCHEMAS.append);
    const batch = batchOf(messages, options);
    const { key, ifVersion } = options;
    return this.#run((session) => append(session, batch, { key, ifVersion }));
  }

  async context(options: ContextOptions<unknown> = {}): Promise<FitResult<unknown>> {
    checkOptions(options, SCHEMAS.context);
    const { tail: given = "" } = options;
    const body = options.body === undefined ? undefined : { ...expectObject(options.body, "body") };
    const tail = typeof given === "string" ? given : readBatch(given, undefined, "tail").messages;
    const { request, report } = await this.#request(async ({ log }) => {
      const head = await log.head();
      return { head, ask: { tail, body: body === undefined ? undefined : givenBody(body, head.settings.format) } };
    });
    return { request, report };
  }

  fit<R>(request: R): Promise<FitResult<R>>;
  async fit(given: unknown): Promise<FitResult<unknown>> {
    const resent = readResent(given);
    const { request, report } = await this.#request((session) => storeResent(session, resent));
    return { request, report };
  }

  async messages(query: MessageQuery = {}): Promise<LoggedMessage<JsonObject>[]> {
    checkOptions(query, SCHEMAS.messages);
    return this.#read(({ log }, head) => (query.isSummary ? querySummaries : queryMessages)(log, head, query));
  }

  async search(query: string, options: { readonly limit?: number } = {}): Promise<SearchHit[]> {
    checkText(query, "The query", MAX_QUERY_CHARS);
    checkOptions(options, SCHEMAS.search);
    return this.#read(({ log, watch }, head) =>
      this.#home.sessions.withIndex(this.#identity, watch, (index) =>
        search(log, head, index, query, options.limit ?? 10),
      ),
    );
  }

  async recall(handle: string, options: RecallOptions = {}): Promise<Recalled> {
    checkOptions(options, SCHEMAS.recall);
    return this.#read(({ log, window }, head) =>
      recall(log, head, handle, options, async () => (await meterOf(await briefFor(window, head, {}))).text),
    );
  }

  async compact(options: CompactOptions = {}): Promise<CompactResult> {
    checkOptions(options, SCHEMAS.compact);
    return compactThread(this.#home, this.#identity, this.#ask, { ...options });
  }

  async rewind(seq: number, options: RewindOptions = {}): Promise<Appended> {
    if (!Number.isSafeInteger(seq) || seq < 0)
      throw unexpected(seq, "The seq", "Give that of the last message to keep, or 0 to keep none.");
    checkOptions(options, SCHEMAS.rewind);
    const batch = readBatch(options.append ?? [], undefined, "append");
    const { ifVersion } = options;
    return this.#run(async (session) => {
      const head = await session.log.commit(async (draft) => {
        checkVersion(draft.head, ifVersion);
        if (seq > versionOf(draft.head))
          throw new ThreadfoldError(
            "not_found",
            `The thread has no message #${seq}. Rewind to ${versionOf(draft.head)} or earlier.`,
          );
        await addBatch(session, draft, batch, seq);
      });
      return appended(session, head);
    });
  }

  async recover(error: unknown): Promise<boolean> {
    return this.#run(({ window, sent }) => recoverFrom(error, window, { ...sent?.ask, ...this.#ask }));
  }

  async update(given: ThreadUpdate): Promise<void> {
    checkOptions(given, SCHEMAS.update);
    const changes = changesIn(given, this.#home.policy);
    const usage = checkUsage(given.usage);
    await this.#run((session) =>
      session.log.commit(async (draft) => {
        // The usage is of a request that was made under the old settings.
        if (usage) await addLastUsage(session, draft, usage);
        if (Object.keys(changes).length > 0) await changeSettings(session.window, draft, changes);
      }),
    );
  }

  async info(): Promise<ThreadInfo> {
    return this.#read(async ({ log }, head) => ({ ...listingOf(head), pendingCalls: await pendingCalls(log, head) }));
  }

  async idle(): Promise<void> {
    // A request that has been asked for may be about to start one.
    await this.#run(async () => {}).catch(() => {});
    await this.#home.tasks.idle(this.#identity);
  }

  /** What goes with every request. */
  get #ask(): Ask {
    const onCompaction: Ask["onCompaction"] = ({ cause, tokensBefore, tokensAfter }) =>
      this.#home.emit({ type: "compaction", thread: this.id, cause, tokensBefore, tokensAfter });
    return { liveBody: this.#liveBody, onCompaction };
  }

  #run<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.#home.sessions.run(this.#identity, work);
  }

  #read<T>(work: (session: Session, head: Head) => Promise<T>): Promise<T> {
    return this.#home.sessions.read(this.#identity, work);
  }

  #request(
    prepare: (session: Session) => Promise<{ head: Head; ask: Ask }>,
  ): Promise<SourcedResult & { log: Log; head: Head; seq: number }> {
    return this.#run((session) =>
      retryOnConflict(this.id, async () => {
        const { head, ask } = await prepare(session);
        const planned = await buildContext(session.window, head, { ...ask, ...this.#ask });
        if (!planned) return undefined;
        this.#keep(ask.body ?? undefined);
        session.standIn = undefined;
        const seq = await lastLiveSeq(session.log, head);
        session.sent = {
          seq,
          tailTokens: planned.tailTokens,
          ask: { tail: ask.tail, body: ask.body === null ? null : undefined },
        };
        summarizeAhead(this.#home, session.log, head, planned);
        const { request, report, sources } = planned;
        return { request, report, sources, log: session.log, head, seq };
      }),
    );
  }

  /** A closure that was made beside the request would hold its whole history for as long as the reply takes. */
  #followUp(version: number, seq: number): Omit<Resend, keyof SourcedResult> {
    const isLatest = (): Promise<boolean> =>
      this.#read(async ({ log }, head) => versionOf(head) === version && (await lastLiveSeq(log, head)) === seq);
    return {
      version,
      isLatest,
      reportUsage: (usage) => this.#run((session) => storeUsage(session, copyField(usage, "usage"), seq)),
      recover: async (error) => isOverflow(error) && (await isLatest()) && this.recover(error),
    };
  }

  #keep(body: Body | undefined): void {
    if (body) this.#liveBody = body.fields === body.record.body ? undefined : body;
  }
}
