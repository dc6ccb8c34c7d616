import type { JsonObject } from "../core/json.js";
import { checkOptions } from "../core/options.js";
import { expectObject, unexpected } from "../formats/expect.js";
import { changeSettings } from "../log/bodies.js";
import { currentBranch } from "../log/branch.js";
import { shareSettings } from "../log/branch-settings.js";
import { checkText } from "../log/check-fields.js";
import { findHandle } from "../log/find-handle.js";
import { readBatch } from "../log/incoming.js";
import { pendingCalls } from "../log/last-reply.js";
import { type BranchListing, listBranches } from "../log/list-branches.js";
import type { Identity } from "../log/records.js";
import { changeAfterRequest } from "../log/setups.js";
import { keepAlive } from "../platform/background.js";
import type { FitResult } from "../request/report.js";
import { compactThread } from "./compact/compact.js";
import type { CompactResult } from "./compact/strategies.js";
import { findMeter, resolveOptions } from "./context/thread-settings.js";
import { MAX_QUERY_CHARS, SCHEMAS, SEARCH_OPTIONS } from "./option-schemas.js";
import type {
  AppendOptions,
  CompactOptions,
  ContextOptions,
  MessageQuery,
  RewindOptions,
  SearchOptions,
  ThreadUpdate,
} from "./options.js";
import { type ThreadInfo, toListing } from "./reads/info.js";
import { type LoggedMessage, queryMessages, querySummaries } from "./reads/query.js";
import { type Recalled, type RecallOptions, recall } from "./reads/recall.js";
import { type SearchHit, searchWithChildren } from "./reads/search.js";
import type { Services } from "./services.js";
import type { Thread } from "./thread.js";
import { registerAccess } from "./thread-access.js";
import { ThreadRunner } from "./thread-runner.js";
import { type Appended, append, readAppended } from "./writes/append.js";
import { type Body, checkToolFormat, readBody, withoutErased } from "./writes/body.js";
import { type Erased, type EraseTarget, eraseFromThread } from "./writes/erase.js";
import { rewind } from "./writes/rewind.js";
import { readSettings } from "./writes/settings.js";
import { setSystemPrompt } from "./writes/system-prompt.js";
import { addLastUsage, checkUsage } from "./writes/usage.js";

/** Checks each call, copies what it was given, and queues the work. */
export class StoredThread implements Thread<unknown> {
  readonly id: string;
  readonly #runner: ThreadRunner;

  constructor(services: Services, identity: Identity, body?: Body) {
    this.id = identity.id;
    this.#runner = new ThreadRunner(services, identity, body);
    registerAccess(this, this.#runner);
  }

  async append(messages: object | readonly object[], options: AppendOptions = {}): Promise<Appended> {
    checkOptions(options, SCHEMAS.append);
    const batch = readAppended(messages, options);
    const { key, ifVersion } = options;
    return this.#runner.run(async (session) => {
      const { lastResent } = this.#runner;
      const isAwaited = !lastResent?.answer || (key !== undefined && key === lastResent.answer.key);
      const request = isAwaited && (batch.hasWholeReply || batch.usage) ? lastResent : undefined;
      const appended = await append(session, batch, { key, ifVersion }, request);
      this.#runner.lastResent = request && { ...request, seq: appended.seq, answer: { key } };
      return appended;
    });
  }

  async setSystemPrompt(text: string): Promise<void> {
    if (typeof text !== "string" || !text.trim())
      throw unexpected(text, "The system prompt", "Pass a string that is not blank.");
    return this.#runner.run(({ log }) => setSystemPrompt(log, text));
  }

  async context(options: ContextOptions<unknown> = {}): Promise<FitResult<unknown>> {
    checkOptions(options, SCHEMAS.context);
    const { tail: given = "" } = options;
    const fields = options.body === undefined ? undefined : { ...expectObject(options.body, "body") };
    const tail = typeof given === "string" ? given : readBatch(given, undefined, "tail").messages;
    const { request, report } = await this.#runner.request(async ({ log }) => {
      const branch = await currentBranch(log);
      if (fields) checkToolFormat(fields, branch.head.settings.format);
      const body = fields && (await withoutErased(branch, readBody(fields, branch.head.settings.format)));
      return { branch, options: { tail, body } };
    });
    return { request, report };
  }

  fit<R>(request: R): Promise<FitResult<R>>;
  async fit(given: object): Promise<FitResult<unknown>> {
    const { request, report } = await this.#runner.resend(given, {});
    return { request, report };
  }

  async messages(query: MessageQuery = {}): Promise<LoggedMessage<JsonObject>[]> {
    checkOptions(query, SCHEMAS.messages);
    return this.#runner.read((branch) => (query.isSummary ? querySummaries : queryMessages)(branch, query));
  }

  async branches(): Promise<BranchListing[]> {
    return this.#runner.read(listBranches);
  }

  async search(query: string, options: SearchOptions = {}): Promise<SearchHit[]> {
    checkText(query, "The query", MAX_QUERY_CHARS);
    checkOptions(options, SEARCH_OPTIONS);
    return this.#runner.read((branch) => searchWithChildren(branch, this.#runner.services.finder, query, options));
  }

  async recall(handle: string, options: RecallOptions = {}): Promise<Recalled> {
    checkOptions(options, SCHEMAS.recall);
    return this.#runner.read(async (branch) =>
      recall(
        await findHandle(branch, handle),
        handle,
        options,
        async () => (await findMeter(await resolveOptions(branch))).text,
      ),
    );
  }

  async compact(options: CompactOptions = {}): Promise<CompactResult> {
    checkOptions(options, SCHEMAS.compact);
    const { services, identity } = this.#runner;
    return compactThread(services, identity, this.#runner.options, { ...options });
  }

  async rewind(seq: number, options: RewindOptions = {}): Promise<Appended> {
    if (!Number.isSafeInteger(seq) || seq < 0)
      throw unexpected(seq, "The seq", "Pass the seq of the last message to keep, or 0 to keep none.");
    checkOptions(options, SCHEMAS.rewind);
    const batch = readBatch(options.append ?? [], undefined, "append");
    const { ifVersion } = options;
    return this.#runner.run(async (session) => {
      const appended = await rewind(session, seq, batch, ifVersion);
      this.#runner.lastResent = undefined;
      return appended;
    });
  }

  async erase(target: EraseTarget): Promise<Erased> {
    return eraseFromThread(this.#runner.services, this.#runner.identity, target);
  }

  async recover(error: unknown): Promise<boolean> {
    return this.#runner.recover(error, () => (this.#runner.lastResent?.answer ? undefined : this.#runner.lastResent));
  }

  async update(given: ThreadUpdate): Promise<void> {
    checkOptions(given, SCHEMAS.update);
    const changes = readSettings(given, this.#runner.services);
    const usage = checkUsage(given.usage);
    await this.#runner.run((session) =>
      session.log.commit(async (draft) => {
        // The usage is of a request that was made under the old settings.
        if (usage)
          await changeAfterRequest(session.log, draft, this.#runner.lastResent, () =>
            addLastUsage(session, draft, usage),
          );
        await changeSettings(session.log, draft, changes);
        shareSettings(draft, changes);
      }),
    );
  }

  async info(): Promise<ThreadInfo> {
    return this.#runner.read(async (branch) => ({
      ...toListing(branch.head),
      pendingCalls: await pendingCalls(branch),
    }));
  }

  async idle(): Promise<void> {
    // A request that has been asked for may be about to start one.
    await this.#runner.run(async () => {}).catch(() => {});
    const { services, identity } = this.#runner;
    await keepAlive(Promise.all([services.tasks, ...services.derived].map((one) => one.idle(identity))));
  }
}
