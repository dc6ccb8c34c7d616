// Gemini CLI saves a session as JSON Lines of changes, or in older versions as one JSON document. `/chat save` writes a
// checkpoint.
import { hash } from "node:crypto";
import { basename, dirname } from "node:path";
import { isList, isObject, type JsonObject, listOf, objectOf, stringOf, withoutUndefined } from "../../core/json.js";
import { PLACEHOLDER_SIGNATURE } from "../../formats/gemini/signature.js";
import {
  Entries,
  type Entry,
  isAcknowledgement,
  isSessionContext,
  isSummary,
  readEntry,
  readParts,
  textIn,
} from "./gemini-cli-entries.js";
import { type History, listMessages, type Step, toHistory } from "./history.js";
import {
  ABANDONED,
  type Conversation,
  type ExportKind,
  type LeaveOut,
  type LogKind,
  type LogReader,
  readCount,
  readName,
  readTime,
  THINKING,
} from "./log-reader.js";

/** The log has no signatures, and Gemini 3 wants one on the first call of each reply. */
function writeReply({ parts, toolCalls }: Entry): readonly JsonObject[] {
  if (parts.some((part) => "functionCall" in part)) return parts;
  const calls = toolCalls.map(({ id, name, args = {} }, at) => ({
    functionCall: withoutUndefined({ id, name, args }),
    ...(at === 0 && { thoughtSignature: PLACEHOLDER_SIGNATURE }),
  }));
  return [...parts, ...calls];
}

function writeResult({ id, name, result }: JsonObject): JsonObject[] {
  const parts = readParts(result);
  if (result == null || parts.some((part) => "functionResponse" in part)) return parts;
  const output = parts.flatMap(({ text }) => stringOf(text) ?? []).join("\n");
  return [
    { functionResponse: withoutUndefined({ id, name, response: { output } }) },
    ...parts.filter((part) => !("text" in part)),
  ];
}

/** A result is logged with its call, and in later versions again in a message of the user's. */
function withoutRepeats(parts: readonly JsonObject[], answered: Set<unknown>): JsonObject[] {
  let isRepeat = false;
  return parts.filter(({ functionResponse, text }) => {
    const { id } = objectOf(functionResponse);
    if (functionResponse) isRepeat = id !== undefined && answered.size === answered.add(id).size;
    return !isRepeat || text !== undefined;
  });
}

function readHistory(entries: readonly Entry[], leaveOut?: LeaveOut): History {
  const steps: Step[] = [];
  let answered = new Set<unknown>();
  let tokensBefore: number | undefined;
  const add = (role: string, parts: readonly JsonObject[], at: number | undefined): void =>
    void (parts.length > 0 && steps.push({ message: { role, parts }, at }));
  for (const [index, entry] of entries.entries()) {
    const { type, at } = entry;
    if (type === "gemini") {
      if ("compaction" in (steps.at(-1) ?? {}) && isAcknowledgement(entry)) continue;
      if (entry.hasThoughts) leaveOut?.(THINKING);
      tokensBefore = readCount(entry.tokens) ?? tokensBefore;
      answered = new Set();
      add("model", writeReply(entry), at);
      add("user", withoutRepeats(entry.toolCalls.flatMap(writeResult), answered), at);
    } else if (type !== "user") leaveOut?.("notice that no model wrote");
    else if (isSessionContext(entry)) leaveOut?.("attachment of the harness");
    // A summary stays a message only if it is all that the file has of what came before.
    else if (isSummary(entry, entries[index + 1]) && steps.length > 0)
      steps.push({ compaction: { at, tokensBefore, summary: textIn(entry) } });
    else add("user", withoutRepeats(entry.parts, answered), at);
  }
  return toHistory(steps);
}

/** The log has only a hash of its folder. That folder is above one of the paths that the session names. */
function findFolder({ projectHash, directories }: JsonObject, entries: readonly Entry[]): string | undefined {
  const given = entries.flatMap(({ toolCalls }) => toolCalls.flatMap(({ args }) => Object.values(objectOf(args))));
  const told = entries.filter(isSessionContext).flatMap((entry) => textIn(entry).match(/(?:[A-Z]:\\|\/).*/g) ?? []);
  const tried = new Set<string>();
  for (const value of [process.cwd(), ...listOf(directories), ...told, ...given]) {
    let path = typeof value === "string" && value.length < 1000 && /^(\/|[A-Z]:\\)/i.test(value) ? value : "";
    for (
      ;
      path !== "" && !tried.has(path);
      path = path.slice(0, Math.max(0, path.lastIndexOf("/"), path.lastIndexOf("\\")))
    ) {
      if (hash("sha256", path) === projectHash) return path;
      tried.add(path);
    }
  }
  return undefined;
}

function open(leaveOut: LeaveOut, path: string | undefined): LogReader {
  const entries = new Entries();
  let header: JsonObject = {};
  const readEntries = (messages: unknown): Entry[] => listOf(messages).map((one) => readEntry(objectOf(one)));
  return {
    add(record) {
      if (typeof record.$rewindTo === "string") leaveOut(ABANDONED, entries.rewindTo(record.$rewindTo));
      else if ("type" in record) entries.put(readEntry(record));
      else {
        const { messages, ...fields } = isObject(record.$set) ? record.$set : record;
        header = { ...header, ...fields };
        if (record.$set) entries.sync(readEntries(messages));
        else for (const entry of readEntries(messages)) entries.put(entry);
      }
    },
    finish() {
      const live = readHistory(entries.live, leaveOut);
      const model = entries.live.findLast((entry) => entry.model)?.model;
      // A subagent's log is in chats/SESSION/.
      const isNested = header.kind === "subagent" && path && basename(dirname(dirname(path))) === "chats";
      return {
        session: {
          id: readName(header.sessionId),
          parent: isNested ? basename(dirname(path)) : undefined,
          folder: findFolder(header, entries.live),
          title: readName(header.summary),
          updatedAt: readTime(header.lastUpdated),
          part: readName(header.startTime),
        },
        format: "gemini",
        body: withoutUndefined({ model, contents: listMessages(live) }),
        live,
        listAbandoned: () => entries.abandoned.map((branch) => readHistory(branch)),
      };
    },
  };
}

export const geminiCli: LogKind = {
  agent: "Gemini CLI",
  recognises: (record) =>
    ("sessionId" in record && "projectHash" in record) ||
    (record.type === "gemini" && "content" in record) ||
    ("sessionId" in record && listOf(record.messages).some((one) => objectOf(one).type === "gemini")),
  open,
};

/** The oldest checkpoints are a bare array of messages, which needs no reader. */
export const geminiCheckpoint: ExportKind = {
  agent: "Gemini CLI",
  recognises: ({ history }) => isList(history) && history.some((one) => isList(objectOf(one).parts)),
  read({ history }): Conversation {
    const live = toHistory(listOf(history).map((message) => ({ message: objectOf(message) })));
    return { session: {}, format: "gemini", body: { contents: listMessages(live) }, live };
  },
};
