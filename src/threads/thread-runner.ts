import type { JsonObject } from "../core/json.js";
import { checkOptions } from "../core/options.js";
import type { SourcedResult } from "../fit/fit.js";
import { isOverflow } from "../formats/provider-errors.js";
import { afterSettingsChange } from "../log/bodies.js";
import { Branch, currentBranch } from "../log/branch.js";
import { copyField } from "../log/check-fields.js";
import type { Draft } from "../log/draft.js";
import type { Log } from "../log/log.js";
import { findRequestBranch } from "../log/places.js";
import { type Identity, newestSeq } from "../log/records.js";
import { retryOnConflict } from "../log/retry-on-conflict.js";
import { changeAfterRequest, type RequestId } from "../log/setups.js";
import { summarizeAhead } from "./compact/summarize-ahead.js";
import { buildContext, previewContext } from "./context/build-context.js";
import { recoverFrom, undoRecovery } from "./context/recover.js";
import type { RequestOptions } from "./context/request-options.js";
import { SCHEMAS } from "./option-schemas.js";
import type { ThreadUpdate } from "./options.js";
import { answerRecall } from "./reads/answer-recall.js";
import { searchBranch } from "./reads/search.js";
import type { Services } from "./services.js";
import type { Session } from "./sessions.js";
import type { Compact, DryRun, SentRequest, ThreadAccess } from "./thread-access.js";
import { appendReply, readAppended } from "./writes/append.js";
import { type Body, toBody } from "./writes/body.js";
import { type AnsweredRequest, storePassedReply } from "./writes/passed-reply.js";
import { storeResent } from "./writes/resend.js";
import { readSettings } from "./writes/settings.js";
import { addUsage } from "./writes/usage.js";

/** Queues the work of one `Thread` object, and remembers what came through it. */
export class ThreadRunner implements ThreadAccess {
  readonly identity: Identity;
  readonly services: Services;
  /**
   * The last request that was resent through this object. It is cleared when the object changes the thread in any other
   * way.
   */
  lastResent?: RequestId & {
    /** Present once its reply has been appended. Then `seq` is the reply's. */
    readonly answer?: { readonly key?: string };
  };
  /** The last body that was passed to this object, if it holds things that are not stored, such as credentials. */
  #liveBody: Body | undefined;

  constructor(services: Services, { id, life }: Identity, body?: Body) {
    this.identity = { id, life };
    this.services = services;
    this.#keep(body);
  }

  /** What goes with every request. */
  get options(): RequestOptions {
    const onCompaction: RequestOptions["onCompaction"] = ({ cause, tokensBefore, tokensAfter }) =>
      this.services.emit({ type: "compaction", thread: this.identity.id, cause, tokensBefore, tokensAfter });
    return { liveBody: this.#liveBody, onCompaction };
  }

  run<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.services.sessions.run(this.identity, work);
  }

  /** `findSeq` names a request, if it is that one's branch which is to be read. */
  read<T>(work: (branch: Branch) => T | Promise<T>, findSeq?: () => number | undefined): Promise<T> {
    const branch = this.run(async ({ log }) => findRequestBranch(await currentBranch(log), findSeq?.()));
    return this.beforeClose(async () => work(await branch));
  }

  write<T>(change: (draft: Draft, branch: Branch) => T | Promise<T>): Promise<T> {
    return this.run(({ log }) =>
      log.commit(async (draft) => {
        const { place } = draft;
        const result = await change(draft, new Branch(log, draft.head));
        if (draft.place !== place) this.lastResent = undefined;
        return result;
      }),
    );
  }

  hold<T>(work: (log: Log) => Promise<T>): Promise<T> {
    return this.run(({ log }) => work(log));
  }

  preview<T>(
    work: (branch: Branch, dryRun: DryRun, compact: Compact) => Promise<T>,
    update?: ThreadUpdate,
  ): Promise<T> {
    checkOptions(update ?? {}, SCHEMAS.update);
    return this.run(async ({ log, cache }) => {
      const current = await currentBranch(log);
      const { place, settings, content } = afterSettingsChange(
        current.head,
        await current.body(),
        readSettings(update ?? {}),
      );
      const common = { liveBody: this.#liveBody, body: content && toBody(content), readsCutText: true };
      const dryRun: DryRun = (branch, options) => previewContext(cache, branch, { ...common, ...options });
      const compact: Compact = (manual) =>
        retryOnConflict(log.id, async () => buildContext(cache, await currentBranch(log), { ...this.options, manual }));
      return work(current.at(place, settings), dryRun, compact);
    });
  }

  async resend(
    ...[request, { format, update = {}, ...options }]: Parameters<ThreadAccess["resend"]>
  ): Promise<SentRequest> {
    const resent = this.services.sessions.histories(this.identity).read(request, format);
    const settings = readSettings(update, this.services);
    const { id, moment, findIndex, erasedSeqs, ...result } = await this.request(async (session) => {
      options.checkWanted?.();
      const stored = await storeResent(session, resent, { ...options, settings });
      options.checkWanted?.();
      return stored;
    });
    const toPosition = (source: number): number => findIndex(source) + 1;
    const [sources, erased] = [result.sources.map(toPosition), erasedSeqs.map(toPosition)];
    return { ...result, sources, erased, ...this.#followUp({ ...id, ...moment }) };
  }

  /** Builds and records the request for the branch that `prepare` returns, beside whatever else that returns. */
  request<More>(prepare: (session: Session) => Promise<More & { branch: Branch; options: RequestOptions }>) {
    return this.run((session) =>
      retryOnConflict(this.identity.id, async () => {
        const { branch, options, ...more } = await prepare(session);
        const built = await buildContext(session.cache, branch, { ...options, ...this.options, isSent: true });
        if (!built) return undefined;
        const { tail, body, resent } = options;
        this.#keep(body ?? undefined);
        const id = { seq: branch.tip, setup: branch.place.setup, stamp: built.stamp };
        this.lastResent = resent && id;
        session.sent.set(branch.tip, {
          tailTokens: built.tailTokens,
          stamp: built.stamp,
          options: { tail, body: body === null ? null : undefined },
        });
        summarizeAhead(this.services, branch, built);
        const result: SourcedResult = { request: built.request, report: built.report, sources: built.sources };
        const erasedSeqs = built.records.flatMap((record) => (record.erased ? record.seq : []));
        const moment = { epoch: branch.head.epoch, lastSeq: newestSeq(branch.head) };
        return { ...more, ...result, erasedSeqs, id, moment };
      }),
    );
  }

  /** Lowers the budget of the branch of the request that `findRequest` names, or else of the current one. */
  recover(error: unknown, findRequest: () => RequestId | undefined): Promise<boolean> {
    return this.run(async ({ log, cache, sent }) => {
      if (!isOverflow(error)) return false;
      const request = findRequest();
      // A request with the same history and another setup may have come since.
      await log.commit((draft) => changeAfterRequest(log, draft, request, () => {}));
      const branch = await findRequestBranch(await currentBranch(log), request?.seq);
      return recoverFrom(error, cache, branch, { ...sent.get(branch.tip)?.options, ...this.options });
    });
  }

  answerRecall(input: unknown, findSeq = () => this.lastResent?.seq): Promise<string> {
    return this.read(
      (branch) =>
        answerRecall(
          { branch, options: this.options, search: (query) => searchBranch(branch, this.services.finder, query) },
          input,
        ),
      findSeq,
    );
  }

  beforeClose<T>(work: () => Promise<T>): Promise<T> {
    return this.services.sessions.aside(work);
  }

  /**
   * These closures are made in a method of their own. Inside `resend`, they would keep the whole history in memory
   * until the reply arrives.
   */
  #followUp(id: AnsweredRequest): Omit<SentRequest, keyof SourcedResult | "erased"> {
    const { seq } = id;
    const reportUsage = async (given: JsonObject): Promise<void> => {
      const usage = copyField(given, "usage");
      await this.run((session) =>
        session.log.commit((draft) =>
          changeAfterRequest(session.log, draft, id, () => addUsage(session, draft, usage, seq)),
        ),
      );
    };
    return {
      reportUsage,
      appendReply: (message, options) =>
        this.run((session) => appendReply(session, readAppended(message, options), id)),
      storeReply: (reply) => this.run((session) => storePassedReply(session, reply, id)),
      recover: (error) => this.recover(error, () => id),
      undoRecovery: () => this.run(({ log }) => undoRecovery(log, seq)),
      answerRecall: (input) => this.answerRecall(input, () => seq),
    };
  }

  #keep(body: Body | undefined): void {
    if (body) this.#liveBody = body.fields === body.content.body ? undefined : body;
  }
}
