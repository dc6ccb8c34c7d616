import { type FullPolicy, withDefaults } from "../../compaction/policy.js";
import { rangeHandle } from "../../core/handles.js";
import type { JsonObject } from "../../core/json.js";
import { isCall, isResult, type Role } from "../../core/message.js";
import { toMilliseconds } from "../../core/time.js";
import type { Format } from "../../formats/codec.js";
import type { Branch } from "../../log/branch.js";
import { type Candidate, hasErrors, hasWarnings, importance, readCandidates } from "../../log/candidates.js";
import { findCodec } from "../../log/reading.js";
import type { MessageQuery } from "../options.js";

/** A stored message, as `thread.messages` returns it. */
export interface LoggedMessage<M = JsonObject> {
  /** The message's number in the thread, from 1. It is never reused. */
  readonly seq: number;
  /** Who sent it. A message that holds only tool results is `"tool"` in every format. */
  readonly role: Role;
  /** When it was sent. */
  readonly at: Date;
  /** The format that `message` is in. */
  readonly format: Format;
  /** The message as it was appended. */
  readonly message: M;
  /** Your own data, if you appended it with any. */
  readonly metadata?: JsonObject;
  /** For a summary only: the range of messages that it covers. Its `seq` is the last of those messages. */
  readonly handle?: string;
}

function makeTests(query: MessageQuery, policy: FullPolicy): ((candidate: Candidate) => boolean)[] {
  const { after, before, roles, tools, hasToolOutputs, minImportance } = query;
  const when = <T>(wanted: T | undefined, test: (candidate: Candidate, wanted: T) => boolean) =>
    wanted === undefined ? [] : [(candidate: Candidate) => test(candidate, wanted)];
  return [
    ...when(after, ({ record }, time) => record.at > toMilliseconds(time)),
    ...when(before, ({ record }, time) => record.at < toMilliseconds(time)),
    ...when(roles, ({ message }, wanted) => wanted.includes(message.role)),
    ...when(hasToolOutputs, ({ message }, wanted) => message.parts.some(isResult) === wanted),
    ...when(tools, ({ message, outputs }, names) => {
      const used = [...message.parts.filter(isCall), ...outputs.map(({ call, result }) => call ?? result)];
      return used.some(({ name }) => name !== undefined && names.includes(name));
    }),
    ...when(query.hasErrors, (candidate, wanted) => hasErrors(candidate) === wanted),
    ...when(query.hasWarnings, (candidate, wanted) => hasWarnings(candidate) === wanted),
    ...when(minImportance, (candidate, least) => importance(candidate, policy) >= least),
  ];
}

/** The messages of `branch` that `query` asks for. It reads from the chosen end, and only as far as it must. */
export async function queryMessages(branch: Branch, query: MessageQuery): Promise<LoggedMessage[]> {
  const { order = "asc", offset = 0, limit = Number.POSITIVE_INFINITY } = query;
  const policy = withDefaults(branch.head.settings.policy);
  const tests = makeTests(query, policy);
  const needsOutputs = [query.tools, query.hasErrors, query.hasWarnings, query.minImportance].some(
    (one) => one !== undefined,
  );
  const found: LoggedMessage[] = [];
  let toSkip = tests.length > 0 ? offset : 0;
  if (limit === 0) return found;
  for await (const page of branch.pages({ order, skip: offset - toSkip, firstPage: limit })) {
    for (const candidate of await readCandidates(branch, page, needsOutputs ? policy : undefined)) {
      const { record, message } = candidate;
      if (!tests.every((test) => test(candidate)) || toSkip-- > 0) continue;
      const { seq, at, metadata } = record;
      const { format } = findCodec(record, branch.head.settings.format);
      found.push({
        seq,
        role: message.role,
        at: new Date(at),
        format,
        message: record.message,
        ...(metadata && { metadata }),
      });
      if (found.length === limit) return found;
    }
  }
  return found;
}

/** The summaries of `branch`, each as a user's message. Of the query, only its page and its times apply. */
export async function querySummaries(branch: Branch, query: MessageQuery): Promise<LoggedMessage[]> {
  const { order, after, before, offset = 0, limit = Number.POSITIVE_INFINITY } = query;
  const found: LoggedMessage[] = [];
  for await (const { from, to, at, text } of branch.summariesBack()) {
    if ((after !== undefined && at <= toMilliseconds(after)) || (before !== undefined && at >= toMilliseconds(before)))
      continue;
    const message = { role: "user", content: text };
    found.push({
      seq: to,
      role: "user",
      at: new Date(at),
      format: "openai-chat",
      message,
      handle: rangeHandle(from, to),
    });
    if (order === "desc" && found.length >= offset + limit) break;
  }
  return (order === "desc" ? found : found.reverse()).slice(offset, offset + limit);
}
