import { ThreadfoldError } from "../core/errors.js";
import { isList, type JsonObject, objectOf } from "../core/json.js";
import { MAX_CHARS, MAX_MESSAGES } from "../core/limits.js";
import { formatCount } from "../core/text.js";
import { measure } from "../core/values.js";
import { decompress, peek } from "./decompress.js";
import { chatGpt } from "./logs/chatgpt.js";
import { claudeCode } from "./logs/claude-code.js";
import { codex } from "./logs/codex.js";
import { geminiCheckpoint, geminiCli } from "./logs/gemini-cli.js";
import {
  COMPACTION,
  type Conversation,
  type ExportKind,
  type LeaveOut,
  type LogKind,
  type LogReader,
  readTime,
} from "./logs/log-reader.js";
import { opencode } from "./logs/opencode.js";
import { pi } from "./logs/pi.js";
import { badFile, EXPECTED, isMessage, NoConversation, readPlainInput, withPlainRoles } from "./plain-input.js";
import { type Damage, readArrayItems, readRecords } from "./records.js";
import type { Transcript } from "./transcript.js";

const KINDS: readonly (LogKind | ExportKind)[] = [
  claudeCode,
  codex,
  pi,
  geminiCli,
  geminiCheckpoint,
  opencode,
  chatGpt,
];

/** A file with more broken lines than this is not a log that a crash damaged. */
const MAX_DAMAGED_LINES = 20;

/** ChatGPT's export is one array, and often one line, that can be longer than any string. */
const CHATGPT_START = /^\s*\[\s*\{(?:(?!"role"|"type")[\s\S])*"mapping"\s*:\s*\{/;
const START_BYTES = 4096;

const tooManyRecords = (): ThreadfoldError =>
  new ThreadfoldError("too_large", `It is over the limit of ${formatCount(MAX_MESSAGES)} messages. Split it up.`);

const findKind = (value: unknown) => KINDS.find(({ recognises }) => recognises(objectOf(value)));

/** A log that was saved as one array, as by `jq -s`. Plain messages that have a log's ids are not one. */
const isWholeLog = (value: unknown): value is readonly unknown[] =>
  isList(value) && value.some((item) => !isMessage(item) && findKind(item));

function notJson({ line, damage, isBinary }: Damage, hasRecords: boolean): ThreadfoldError {
  if (isBinary && !hasRecords)
    return badFile("It is binary, or text in an unknown encoding. Save it as JSON in UTF-8.");
  return badFile(
    `Line ${line} is not JSON (${damage}). ${hasRecords || line > 1 ? "Correct it. JSON allows no comments or trailing commas." : EXPECTED}`,
  );
}

/** Gathers what is known of any agent's log while it is read. */
class LogStats {
  readonly #leftOut = new Map<string, number>();
  #records = 0;
  #latest = 0;

  readonly leaveOut: LeaveOut = (what, count = 1) => {
    if (count > 0) this.#leftOut.set(what, (this.#leftOut.get(what) ?? 0) + count);
  };

  count(record: JsonObject): JsonObject {
    this.#records++;
    this.#latest = Math.max(this.#latest, readTime(record.timestamp) ?? 0);
    return record;
  }

  finish(agent: string, conversation: Conversation, warnings: readonly string[] = []): Transcript {
    const { body, format, live, session } = conversation;
    this.leaveOut(COMPACTION, live.compactions.filter(({ after }) => after > 0).length);
    const updatedAt = Math.max(this.#latest, session.updatedAt ?? 0);
    return {
      input: withPlainRoles(body),
      log: { name: `A log of ${agent}`, format },
      agentLog: {
        ...conversation,
        session: { ...session, updatedAt },
        agent,
        records: this.#records,
        leftOut: this.#leftOut,
      },
      warnings,
    };
  }
}

export function readExport({ agent, read }: ExportKind, record: JsonObject): Transcript {
  const stats = new LogStats();
  return stats.finish(agent, read(record, stats.leaveOut));
}

/**
 * Reads the conversations in any file, which may be compressed. A log yields its live branch from the start, with the
 * agent's compactions undone. Errors call the file "it", because the caller puts its name in front.
 */
export async function* readTranscripts(bytes: AsyncIterable<Uint8Array>, path?: string): AsyncGenerator<Transcript> {
  const { start, chunks } = await peek(decompress(bytes), START_BYTES);
  const isChatGpt = CHATGPT_START.test(start.toString("latin1"));
  const values: unknown[] = [];
  const damaged: Damage[] = [];
  const stats = new LogStats();
  let log: { agent: string; reader: LogReader } | undefined;
  let [lastGoodLine, chars, exports] = [0, 0, 0];

  function* add(value: unknown, line: number): Generator<Transcript> {
    const kind = log ? undefined : findKind(value);
    if (kind && "read" in kind) {
      exports++;
      yield readExport(kind, objectOf(value));
      return;
    }
    if (kind) {
      log = { agent: kind.agent, reader: kind.open(stats.leaveOut, path) };
      // The record that identifies the log need not be its first, so earlier records are read now.
      for (const earlier of values.map(objectOf))
        if (isMessage(earlier) && !("type" in earlier)) stats.leaveOut("message ahead of the log");
        else log.reader.add(stats.count(earlier));
    }
    if (log) log.reader.add(stats.count(objectOf(value)));
    else {
      // The first value may be a whole request body. The rest are messages, which are measured so that they cannot
      // exhaust memory.
      if (values.length > 0) chars += measure(value, `line ${line}`, MAX_CHARS - chars);
      if (values.push(value) > MAX_MESSAGES) throw tooManyRecords();
    }
  }
  for await (const record of isChatGpt ? readArrayItems(chunks) : readRecords(chunks)) {
    if ("damage" in record) {
      if (damaged.push(record) > MAX_DAMAGED_LINES) throw notJson(damaged[0] ?? record, lastGoodLine > 0);
      continue;
    }
    lastGoodLine = record.line;
    for (const value of isWholeLog(record.value) ? record.value : [record.value]) yield* add(value, record.line);
  }

  // A log is appended to by a process that can die, so a broken line in it is to be expected.
  const [broken] = damaged;
  const isCutOff = ({ line, isUnfinished }: Damage): boolean => isUnfinished && line > lastGoodLine;
  if (broken && !log && !(damaged.length === 1 && isCutOff(broken) && values.some(isMessage)))
    throw notJson(broken, lastGoodLine > 0);
  const warnings = damaged.map(
    (record) => `line ${record.line} is ${isCutOff(record) ? "cut off" : "damaged"}, and was left out`,
  );
  if (log) yield stats.finish(log.agent, log.reader.finish(), warnings);
  else if (exports === 0) {
    const transcript = readPlainInput(values);
    yield { ...transcript, warnings: [...warnings, ...transcript.warnings] };
  } else if (values.length > 0)
    throw badFile(
      `It has ${formatCount(exports + values.length)} entries, and only ${formatCount(exports)} could be read as conversations. Export it again.`,
    );
}

/** For a job that takes one conversation. */
export async function takeOnly(transcripts: AsyncIterable<Transcript>): Promise<Transcript> {
  let first: Transcript | undefined;
  let count = 0;
  for await (const transcript of transcripts) if (count++ === 0) first = transcript;
  if (!first) throw new NoConversation(`It holds no conversation. ${EXPECTED}`);
  if (count === 1) return first;
  throw badFile(
    `It holds ${formatCount(count)} conversations. Import it, and pass one of them, as in: threadfold export THREAD | threadfold fit -`,
  );
}

export const readTranscript = (bytes: AsyncIterable<Uint8Array>, path?: string): Promise<Transcript> =>
  takeOnly(readTranscripts(bytes, path));
