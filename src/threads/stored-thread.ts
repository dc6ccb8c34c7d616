import { ThreadfoldError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { checkOptions } from "../core/options.js";
import type { FitResult } from "../fit/outcome.js";
import { expectObject, unexpected } from "../formats/expect.js";
import { addMessages, checkVersion } from "./append.js";
import { readBatch } from "./batch.js";
import { type Body, givenBody } from "./body.js";
import { lastLiveSeq } from "./branch.js";
import { type Ask, meterOf } from "./brief.js";
import { type CompactResult, compactThread } from "./compact.js";
import { buildContext } from "./context.js";
import { checkText } from "./fields.js";
import type { Home } from "./home.js";
import { listingOf, type ThreadInfo } from "./info.js";
import { pendingCalls } from "./last-reply.js";
import { untilWon } from "./log.js";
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
import { type LoggedMessage, queryMessages, querySummaries } from "./query.js";
import { type Recalled, type RecallOptions, recall } from "./recall.js";
import { type Head, versionOf } from "./records.js";
import { recoverFrom } from "./recover.js";
import { readResent, storeResent } from "./resend.js";
import { rewindTo } from "./rewind.js";
import { type SearchHit, search } from "./search.js";
import type { Identity, Session } from "./sessions.js";
import { changeSettings, changesIn } from "./settings.js";
import { summarizeAhead } from "./summarize-ahead.js";
import type { Thread } from "./thread.js";
import { checkUsage } from "./usage.js";
import { type Appended, addLastUsage, append, appended, batchOf } from "./writes.js";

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

  static expect(thread: unknown): StoredThread {
    if (thread instanceof StoredThread) return thread;
    throw unexpected(
      thread,
      "The thread",
      "Pass one that createThread, getThread or openThread gave, and await it first.",
    );
  }

  /** Lets the features that are built on threads reach one's log. */
  static within<T>(given: unknown, work: (session: Session, ask: Ask) => Promise<T>): Promise<T> {
    const thread = StoredThread.expect(given);
    return thread.#run((session) => work(session, thread.#ask));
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
    return this.#request(async ({ log }) => {
      const head = await log.head();
      return { head, ask: { tail, body: body === undefined ? undefined : givenBody(body, head.settings.format) } };
    });
  }

  fit<R>(request: R): Promise<FitResult<R>>;
  async fit(request: unknown): Promise<FitResult<unknown>> {
    const resent = readResent(request);
    return this.#request((session) => storeResent(session, resent));
  }

  async messages(query: MessageQuery = {}): Promise<LoggedMessage<JsonObject>[]> {
    checkOptions(query, SCHEMAS.messages);
    return this.#read(({ log }, head) => (query.isSummary ? querySummaries : queryMessages)(log, head, query));
  }

  async search(query: string, options: { readonly limit?: number } = {}): Promise<SearchHit[]> {
    checkText(query, "The query", MAX_QUERY_CHARS);
    checkOptions(options, SCHEMAS.search);
    return this.#read(({ log }, head) =>
      this.#home.sessions.withIndex(this.#identity, (index) => search(log, head, index, query, options.limit ?? 10)),
    );
  }

  async recall(handle: string, options: RecallOptions = {}): Promise<Recalled> {
    checkOptions(options, SCHEMAS.recall);
    return this.#read(({ log, window }, head) =>
      recall(log, head, handle, options, async () => (await meterOf(window, head)).text),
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
    const { messages } = readBatch(options.append ?? [], undefined, "append");
    const { ifVersion } = options;
    return this.#run(async (session) => {
      const head = await session.log.commit(async (draft) => {
        checkVersion(draft.head, ifVersion);
        if (seq > versionOf(draft.head))
          throw new ThreadfoldError(
            "not_found",
            `The thread has no message #${seq}. Rewind to ${versionOf(draft.head)} or earlier.`,
          );
        await rewindTo(session.log, draft, seq);
        addMessages(draft, messages);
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

  #request(prepare: (session: Session) => Promise<{ head: Head; ask: Ask }>): Promise<FitResult<unknown>> {
    return this.#run((session) =>
      untilWon(this.id, async () => {
        const { head, ask } = await prepare(session);
        const planned = await buildContext(session.window, head, { ...ask, ...this.#ask });
        if (!planned) return undefined;
        this.#keep(ask.body ?? undefined);
        session.sent = {
          seq: await lastLiveSeq(session.log, head),
          tailTokens: planned.tailTokens,
          ask: { tail: ask.tail, body: ask.body === null ? null : undefined },
        };
        summarizeAhead(this.#home, session.log, head, planned);
        return { request: planned.request, report: planned.report };
      }),
    );
  }

  #keep(body: Body | undefined): void {
    if (body) this.#liveBody = body.fields === body.record.body ? undefined : body;
  }
}
