import { type JsonObject, withoutUndefined } from "../core/json.js";
import { sameValue } from "../core/values.js";
import type { Format } from "../formats/codec.js";
import { openRequest } from "../formats/request.js";
import { hashSession, type Incoming, readBatch } from "../log/index.js";
import type { Memory, Thread, ThreadOptions } from "../threads/index.js";
import {
  accessThread,
  addAbandoned,
  addThread,
  catchUp,
  draftImport,
  type ImportedHistory,
  type ImportSource,
} from "../threads/internal.js";
import type { History } from "./logs/history.js";
import { NoConversation, withPlainRole } from "./plain-input.js";
import type { SavedThread, Transcript } from "./transcript.js";

/** A transcript that has been checked and copied, and can be stored once. */
interface PreparedImport {
  readonly options: ThreadOptions;
  readonly live: ImportedHistory;
  readonly source: ImportSource;
  listAbandoned(): Iterable<ImportedHistory>;
}

/** Reads one branch. The leading messages that it shares with `known` reuse the objects that were already read. */
function readHistory({ messages, compactions }: History, format: Format, known?: [History, readonly Incoming[]]) {
  const differs = messages.findIndex(({ message }, at) => !sameValue(message, known?.[0].messages[at]?.message));
  const same = known?.[1].slice(0, differs < 0 ? messages.length : differs) ?? [];
  const raws = messages.map(({ message }) => withPlainRole(message));
  // A message that has no time of its own takes that of the one before it.
  let at = messages.find((one) => one.at !== undefined)?.at;
  const read = readBatch(raws, format, "messages", same).messages.map((one, index) => {
    at = messages[index]?.at ?? at;
    return same[index] ?? { ...one, at, format: messages[index]?.format ?? format };
  });
  return { messages: read, compactions };
}

/** `session` is the id by which the conversation will be known when it is imported again. */
export function prepareImport(
  { input, log, thread, agentLog }: Transcript,
  options: ThreadOptions,
  session?: string,
): PreparedImport {
  const request = openRequest(input, log?.format ?? options.format);
  const { format } = request.codec;
  const saved: SavedThread = thread ?? { body: request.body, messages: [] };
  const readPlain = () =>
    readBatch(thread?.messages.map(({ message }) => message) ?? request.history, format).messages.map(
      (message, index) => ({ ...message, ...saved.messages[index] }),
    );
  const live = agentLog ? readHistory(agentLog.live, format) : { messages: readPlain() };
  if (live.messages.length === 0) throw new NoConversation("It holds no messages, so there is nothing to import.");
  const { updatedAt = 0, part, title } = agentLog?.session ?? {};
  const ofLog: JsonObject = withoutUndefined({ agent: agentLog?.agent, title });
  return {
    options: {
      ...options,
      format,
      body: saved.body && { ...saved.body, [request.historyKey]: [] },
      metadata: { ...options.metadata, ...ofLog, ...saved.metadata },
    },
    live,
    source: {
      session: session && hashSession(session),
      part,
      updatedAt,
      records: agentLog?.records ?? live.messages.length,
    },
    *listAbandoned() {
      if (!agentLog) return;
      for (const other of agentLog.listAbandoned?.() ?? [])
        if (other.messages.length > 0) yield readHistory(other, format, [agentLog.live, live.messages]);
    },
  };
}

/** The live branch is stored whole or not at all. */
export const storeAsNew = (memory: Memory, { options, live, source }: PreparedImport): Promise<Thread<unknown>> =>
  addThread(memory, draftImport(options, live, source));

/** Returns how many messages were new. */
export const storeInto = (thread: Thread<unknown>, { options, live, source }: PreparedImport): Promise<number> =>
  accessThread(thread).hold((log) => catchUp(log, live, source, options));

/** Returns how many messages were new. */
export async function storeAbandoned(thread: Thread<unknown>, prepared: PreparedImport): Promise<number> {
  let added = 0;
  for (const history of prepared.listAbandoned())
    added += await accessThread(thread).hold((log) => addAbandoned(log, history));
  return added;
}

/** Makes a new thread of a transcript's live branch, with its body and its times. */
export const importTranscript = async (memory: Memory, transcript: Transcript, options: ThreadOptions) =>
  storeAsNew(memory, prepareImport(transcript, options));
