// Reads Codex's three log formats: one JSON document (oldest), bare items after a header, and items in envelopes.
import {
  isList,
  isObject,
  type JsonObject,
  listOf,
  numberOf,
  objectOf,
  scalarText,
  stringOf,
  without,
  withoutUndefined,
} from "../../core/json.js";
import { listMessages, type Step, toHistory } from "./history.js";
import {
  ABANDONED,
  type LeaveOut,
  type LogKind,
  type LogReader,
  readCount,
  readName,
  readTime,
  type Session,
} from "./log-reader.js";

const firstText = ({ content }: JsonObject): string => stringOf(objectOf(listOf(content)[0]).text) ?? "";

/** Codex sends its environment and project notes in the user's role. They do not start a turn. */
const startsTurn = (item: JsonObject): boolean =>
  scalarText(item.role).toLowerCase() === "user" && !/^(<[a-z_]+>|# AGENTS\.md)/.test(firstText(item));

/** A header without an envelope has no folder, but the model was told of it. */
function findFolder(item: JsonObject): string | undefined {
  const text = firstText(item);
  if (!text.startsWith("<environment_context>")) return undefined;
  return /(?:<cwd>|Current working directory: )([^<\r\n]+)/.exec(text)?.[1];
}

const isBareHeader = (record: JsonObject): boolean =>
  typeof record.id === "string" &&
  typeof record.timestamp === "string" &&
  ["type", "role", "messages", "input"].every((key) => !(key in record)) &&
  (Object.keys(record).length === 2 || ["instructions", "git", "cwd"].some((key) => key in record));

const isDocument = ({ session, items }: JsonObject): boolean => isObject(session) && isList(items);

function readHeader(header: JsonObject): Session {
  const { subagent } = objectOf(header.source);
  const base = objectOf(header.history_base);
  // Despite its name, this is the id of a file.
  const [rolloutId, bytes] = [readName(base.thread_id), readCount(base.end_byte_offset)];
  return {
    id: readName(header.id),
    parent: readName(header.parent_thread_id) ?? readName(objectOf(objectOf(subagent).thread_spawn).parent_thread_id),
    folder: readName(header.cwd),
    part: rolloutId,
    base: rolloutId && bytes ? { rolloutId, bytes } : undefined,
  };
}

/** An item as the API takes it. Older versions logged what they held in memory. */
function toApiItem(item: JsonObject): JsonObject {
  const plain = item.id === null ? without(item, "id") : item;
  if (item.type !== "function_call_output" || !isObject(item.output)) return plain;
  return { ...plain, output: item.output.content_items ?? item.output.content };
}

function fromAnotherAgent({ author, content }: JsonObject): JsonObject {
  const text = `<agent_message>\nFrom ${readName(author) ?? "another agent"}: ${readName(content) ?? "(encrypted)"}\n</agent_message>`;
  return { type: "message", role: "user", content: [{ type: "input_text", text }] };
}

function open(leaveOut: LeaveOut): LogReader {
  const steps: Step[] = [];
  const abandoned: Step[][] = [];
  /** Where each turn starts in `steps`. */
  const starts: number[] = [];
  let session: Session | undefined;
  let startedAt: number | undefined;
  let folder: string | undefined;
  let model: string | undefined;
  let instructions: string | undefined;
  let tokens: number | undefined;

  /** A fork copies its source's header after its own. */
  function addHeader(header: JsonObject): void {
    session ??= readHeader(header);
    startedAt ??= readTime(header.timestamp);
    instructions ??= stringOf(objectOf(header.base_instructions).text) ?? readName(header.instructions);
    model ??= readName(header.model);
  }
  function addCompaction(at: number | undefined, summary?: string): void {
    steps.push({ compaction: { at, summary, tokensBefore: tokens } });
    tokens = undefined;
  }
  function addItem(item: JsonObject, at = startedAt): void {
    const isBareReasoning = item.type === "reasoning" && !item.encrypted_content && listOf(item.summary).length === 0;
    if (isBareReasoning) leaveOut("empty reasoning item");
    else if (item.type === "compaction" || item.type === "compaction_summary") {
      if (!("compaction" in (steps.at(-1) ?? {}))) addCompaction(at);
    } else if (item.type !== "ghost_snapshot") {
      if (startsTurn(item)) starts.push(steps.length);
      folder ??= findFolder(item);
      steps.push({ message: toApiItem(item), at });
    }
  }
  function addTokenCount(info: JsonObject): void {
    tokens = readCount(objectOf(info.last_token_usage).total_tokens) ?? tokens;
    const last = steps.at(-1);
    if (last && "compaction" in last)
      steps[steps.length - 1] = { compaction: { ...last.compaction, tokensAfter: tokens } };
  }
  function rollBack(turns: number): void {
    const start = turns >= 1 ? starts.splice(-turns)[0] : undefined;
    if (start === undefined) return;
    abandoned.push([...steps]);
    leaveOut(ABANDONED, steps.splice(start).filter((step) => "message" in step).length);
  }
  return {
    add(record) {
      const [payload, at] = [objectOf(record.payload), readTime(record.timestamp)];
      if (isDocument(record)) {
        addHeader(objectOf(record.session));
        for (const item of listOf(record.items)) addItem(without(objectOf(item), "duration_ms"));
      } else if (isBareHeader(record)) addHeader(record);
      else if (!("payload" in record) && "type" in record) addItem(record);
      else if (record.type === "session_meta") addHeader(payload);
      else if (record.type === "response_item") addItem(payload, at);
      else if (record.type === "inter_agent_communication") addItem(fromAnotherAgent(payload), at);
      else if (record.type === "compacted") addCompaction(at, readName(payload.message));
      else if (record.type === "turn_context") model = stringOf(payload.model) ?? model;
      else if (payload.type === "token_count") addTokenCount(objectOf(payload.info));
      else if (payload.type === "thread_rolled_back") rollBack(numberOf(payload.num_turns) ?? 0);
    },
    finish() {
      const live = toHistory(steps);
      return {
        session: { ...session, folder: session?.folder ?? folder },
        format: "openai-responses",
        body: withoutUndefined({ model, instructions, input: listMessages(live) }),
        live,
        listAbandoned: () => abandoned.map(toHistory),
      };
    },
  };
}

export const codex: LogKind = {
  agent: "Codex",
  recognises: (record) =>
    (isObject(record.payload) && (record.type === "session_meta" || record.type === "response_item")) ||
    record.record_type === "state" ||
    isBareHeader(record) ||
    isDocument(record),
  open,
};
