import { isErrorLine, isWarningLine } from "../../compaction/clip/lines.js";
import { importanceOf, ROLE_IMPORTANCE } from "../../compaction/importance.js";
import { type Output, outputsIn } from "../../compaction/outputs.js";
import { type FullPolicy, withDefaults } from "../../compaction/policy.js";
import { rangeHandle } from "../../core/handles.js";
import type { JsonObject } from "../../core/json.js";
import { isCall, isResult, type Message, type Part, type Role, textOf } from "../../core/message.js";
import type { Format } from "../../formats/codec.js";
import { liveRuns, pagesOf, runsBack } from "../log/branch.js";
import { lastReply } from "../log/last-reply.js";
import type { Log } from "../log/log.js";
import { codecOf, messagesBack, readingOf } from "../log/reading.js";
import type { Head, MessageRecord } from "../log/records.js";
import { summariesBack } from "../log/summaries.js";
import { type MessageQuery, timeOf } from "../options.js";

/** A message of a thread. */
export interface LoggedMessage<M = JsonObject> {
  readonly seq: number;
  /** `"tool"` for a message that holds only results, whatever its format calls it. */
  readonly role: Role;
  readonly at: Date;
  readonly format: Format;
  /** As it was appended. */
  readonly message: M;
  readonly metadata?: JsonObject;
  /** Only a summary has one: the range that it covers. Its `seq` is the last of those. */
  readonly handle?: string;
}

/** Outside a request an output has no age and no room, so it is scored as half faded, in a room of this size. */
const TYPICAL_ROOM = 32_000;
const CHARS_PER_TOKEN = 4;

interface Candidate {
  readonly record: MessageRecord;
  readonly message: Message;
  readonly outputs: readonly Output[];
}

/** A file that was read, or code that a reply shows, may speak of errors without being one. */
function hasLine({ message, outputs }: Candidate, isMatch: (line: string) => boolean): boolean {
  const said =
    message.role === "assistant"
      ? textOf(message.parts)
          .split("```")
          .filter((_, at) => at % 2 === 0)
          .join("\n")
      : textOf(message.parts);
  const texts = [said, ...outputs.filter(({ activity }) => activity.kind !== "read").map(({ text }) => text)];
  return texts.some((text) => text.split("\n").some(isMatch));
}

function importance({ record, message, outputs }: Candidate, { pinned }: FullPolicy): number {
  if (record.pinned || pinned.includes(record.seq)) return 100;
  const scoreOf = (output: Output): number =>
    importanceOf(output, {
      tokens: output.text.length / CHARS_PER_TOKEN,
      ageTokens: TYPICAL_ROOM / 2,
      room: TYPICAL_ROOM,
    });
  const least = message.role === "tool" && outputs.length > 0 ? 0 : ROLE_IMPORTANCE[message.role];
  return outputs.reduce((most, output) => Math.max(most, scoreOf(output)), least);
}

function testsOf(query: MessageQuery, policy: FullPolicy): ((candidate: Candidate) => boolean)[] {
  const { after, before, roles, tools, hasErrors, hasWarnings, hasToolOutputs, minImportance } = query;
  const when = <T>(wanted: T | undefined, test: (candidate: Candidate, wanted: T) => boolean) =>
    wanted === undefined ? [] : [(candidate: Candidate) => test(candidate, wanted)];
  return [
    ...when(after, ({ record }, time) => record.at > timeOf(time)),
    ...when(before, ({ record }, time) => record.at < timeOf(time)),
    ...when(roles, ({ message }, wanted) => wanted.includes(message.role)),
    ...when(hasToolOutputs, ({ message }, wanted) => message.parts.some(isResult) === wanted),
    ...when(tools, ({ message, outputs }, names) => {
      const used = [...message.parts.filter(isCall), ...outputs.map(({ call, result }) => call ?? result)];
      return used.some(({ name }) => name !== undefined && names.includes(name));
    }),
    ...when(
      hasErrors,
      (candidate, wanted) =>
        (candidate.outputs.some(({ failed }) => failed) || hasLine(candidate, isErrorLine)) === wanted,
    ),
    ...when(hasWarnings, (candidate, wanted) => hasLine(candidate, isWarningLine) === wanted),
    ...when(minImportance, (candidate, least) => importance(candidate, policy) >= least),
  ];
}

/** The outputs of a page by their results. Their calls may stand just before it. */
async function outputsOfPage(
  log: Log,
  head: Head,
  page: readonly MessageRecord[],
  policy: FullPolicy,
): Promise<Map<Part, Output>> {
  const messages = page.map((record) => readingOf(record, log)).sort((a, b) => a.seq - b.seq);
  const [first] = messages;
  const lead =
    first && first.role !== "system" ? (await lastReply(messagesBack(log, head, first.seq - 1))).messages : [];
  return new Map(outputsIn([...lead, ...messages], policy).map((output) => [output.result, output]));
}

/** The live messages that `query` asks for. It reads from the chosen end, and only as far as it must. */
export async function queryMessages(log: Log, head: Head, query: MessageQuery): Promise<LoggedMessage[]> {
  const { order = "asc", offset = 0, limit = Number.POSITIVE_INFINITY } = query;
  const policy = withDefaults(head.settings.policy);
  const tests = testsOf(query, policy);
  const needsOutputs = [query.tools, query.hasErrors, query.hasWarnings, query.minImportance].some(
    (one) => one !== undefined,
  );
  const runs = order === "asc" ? await liveRuns(log, head) : runsBack(log, head);
  const found: LoggedMessage[] = [];
  let toSkip = tests.length > 0 ? offset : 0;
  if (limit === 0) return found;
  for await (const page of pagesOf(log, runs, { order, skip: offset - toSkip, firstPage: limit })) {
    const outputs = needsOutputs ? await outputsOfPage(log, head, page, policy) : undefined;
    for (const record of page) {
      const message = readingOf(record, log);
      const candidate = { record, message, outputs: message.parts.flatMap((part) => outputs?.get(part) ?? []) };
      if (!tests.every((test) => test(candidate)) || toSkip-- > 0) continue;
      const { seq, at, metadata } = record;
      const { format } = codecOf(record, head.settings.format);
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

/** The summaries of live messages, each as a user's message. Of the query, only its page and its times apply. */
export async function querySummaries(log: Log, head: Head, query: MessageQuery): Promise<LoggedMessage[]> {
  const { order, after, before, offset = 0, limit = Number.POSITIVE_INFINITY } = query;
  const found: LoggedMessage[] = [];
  for await (const { from, to, at, text } of summariesBack(log, head)) {
    if ((after !== undefined && at <= timeOf(after)) || (before !== undefined && at >= timeOf(before))) continue;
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
