import type { JsonObject } from "../../core/json.js";
import type { Format } from "../../formats/codec.js";
import type { History } from "./history.js";

/** Counts what a reader leaves out, by its description in the singular, so that nothing goes silently. */
export type LeaveOut = (what: string, count?: number) => void;

export const ABANDONED = "message on an abandoned branch";
export const COMPACTION = "earlier compaction";
export const OF_SUBAGENT = "message of a subagent";
export const THINKING = "thinking block that cannot be sent again";

/** These are left out of the request, but `import` stores them. */
export const STORED_SEPARATELY: readonly string[] = [ABANDONED, COMPACTION, OF_SUBAGENT];

/** As seconds this is the year 5138, and as milliseconds 1973. So a log's time is never ambiguous. */
const MAX_SECONDS = 1e11;

/** Reads a date, or seconds or milliseconds since 1970. Returns milliseconds, or `undefined` for anything else. */
export function readTime(value: unknown): number | undefined {
  if (typeof value !== "number" && typeof value !== "string") return undefined;
  const time = new Date(typeof value === "number" && value < MAX_SECONDS ? Math.round(value * 1000) : value).getTime();
  return time > 0 ? time : undefined;
}

/** Reads an id, a name or a path. A blank one counts as missing. */
export const readName = (value: unknown): string | undefined =>
  typeof value === "string" && value.trim() !== "" ? value : undefined;

export const readCount = (value: unknown): number | undefined =>
  typeof value === "number" && Number.isSafeInteger(value) && value > 0 ? value : undefined;

/** What a log says about itself. */
export interface Session {
  readonly id?: string;
  /** The id of the session whose subagent this is. */
  readonly parent?: string;
  /** Where the agent ran. */
  readonly folder?: string;
  readonly title?: string;
  /** When it last changed, if that is not the time of one of its records. */
  readonly updatedAt?: number;
  /** Tells the files of one session apart, where the agent starts a new one after a compaction. */
  readonly part?: string;
  /** Its earlier records are the first `bytes` of another of Codex's rollouts. */
  readonly base?: { readonly rolloutId: string; readonly bytes: number };
}

export interface Conversation {
  readonly session: Session;
  readonly format: Format;
  /** A request with the messages of the live branch. */
  readonly body: JsonObject;
  readonly live: History;
  /** Each abandoned branch, from the first message. They are made on demand, because only `import` needs them. */
  listAbandoned?(): Iterable<History>;
  /** Those that are logged in the same file. */
  readonly subagents?: readonly Conversation[];
}

/** Reads one agent's log. It keeps only what it needs of each record. */
export interface LogReader {
  add(record: JsonObject): void;
  finish(): Conversation;
}

interface Kind {
  /** The agent that writes it. */
  readonly agent: string;
  recognises(record: JsonObject): boolean;
}

/** A log in which the records together are one conversation. */
export interface LogKind extends Kind {
  open(leaveOut: LeaveOut, path: string | undefined): LogReader;
}

/** An export in which each record is a whole conversation. */
export interface ExportKind extends Kind {
  read(record: JsonObject, leaveOut: LeaveOut): Conversation;
}
