import { withinSeconds } from "../core/deadline.js";
import { ERASED, findErasable } from "../core/erase-text.js";
import { messageOf, ThreadfoldError } from "../core/errors.js";
import { parseHandle } from "../core/handles.js";
import { REDACTED } from "../core/redact.js";
import { toBuffer } from "../core/values.js";
import { isUtf8 } from "../platform/bytes.js";
import { LOG_FOLDER, spellingsInLog, threadLabels } from "./daily-log.js";
import type { Workspace, WorkspaceEdit } from "./workspace.js";

/** What to erase from one thread's entries. */
export interface LogErasure {
  readonly text?: string;
  /** Whether a turn or a summary of the messages `from` to `to`, inclusive, loses all of its content. */
  isErased(from: number, to: number, isSummary: boolean): boolean;
}

/** The content under one heading of the log. */
interface Section {
  readonly handle: string;
  readonly isSummary: boolean;
  /** In bytes. */
  readonly offset: number;
  end: number;
}

/** An erasure reads every file of the log, so it gets longer than an append does. */
const DEADLINE_SECONDS = 120;

const THREAD_LINE = /^Thread (`[^`]*`(?: \(\w+\))?), messages (#[\d-]+)/;
const TURN_HEADING = /^### Turn \d+ \((#[\d-]+)\)/;
const CONTENT_LINE = /^(>|\*\*(User|Agent|Tools):\*\*)/;

/** The labels and quotation marks that the log itself writes. */
const LINE_PREFIX = /(?<=^|\n)(?:> ?|\*\*(?:User|Agent|Tools):\*\* ?)/g;

/** Where an entry names its thread. */
interface Label {
  readonly offset: number;
  readonly bytes: number;
}

/** One byte is one character in Latin-1, so offsets hold even after an entry that was cut off inside a character. */
function findEntries(file: Buffer, wanted: ReadonlySet<string>): { sections: Section[]; labels: Label[] } {
  const sections: Section[] = [];
  const labels: Label[] = [];
  let handle: string | undefined;
  let [isOurs, isSummary] = [false, false];
  let section: Section | undefined;
  for (const { 0: line, index } of file.toString("latin1").matchAll(/[^\r\n]+/g)) {
    if (CONTENT_LINE.test(line)) {
      if (!isOurs || handle === undefined) continue;
      section ??= { handle, isSummary, offset: index, end: index };
      if (section !== sections.at(-1)) sections.push(section);
      section.end = index + line.length;
    } else if (line.trim() !== "") {
      const [, label, entryHandle] = THREAD_LINE.exec(line) ?? [];
      if (label !== undefined) isOurs = wanted.has(Buffer.from(label, "latin1").toString());
      else if (/^##? /.test(line)) isOurs = false;
      if (label !== undefined && isOurs) labels.push({ offset: index + line.indexOf(label), bytes: label.length });
      isSummary = entryHandle !== undefined || (isSummary && !TURN_HEADING.test(line));
      handle = entryHandle ?? TURN_HEADING.exec(line)?.[1] ?? handle;
      section = undefined;
    }
  }
  return { sections, labels };
}

/** The `[erased]` marker, padded to `bytes`. If that is too long, a repeated symbol that does not occur in `text`. */
function fill(bytes: number, text = ""): string {
  if (bytes >= ERASED.length) return ERASED.padEnd(bytes);
  return ([..."*#_~=+^%"].find((sign) => !text.includes(sign)) ?? "*").repeat(bytes);
}

function eraseSection(content: Buffer, offset: number): WorkspaceEdit[] {
  const text = `> ${fill(Math.max(0, content.length - 2))}`.slice(0, content.length);
  return content.toString() === text ? [] : [{ offset, text }];
}

/** A match shorter than `least` is probably a coincidence. */
const REMNANT_CHARS = { least: 4, most: 200 };

/**
 * Redaction may have replaced only one end of `text` in the log. Returns the parts that are left, each with its marker.
 */
function findRemnants(source: string, text: string): string[] {
  if (!source.includes(REDACTED)) return [];
  const remnants: string[] = [];
  for (let length = REMNANT_CHARS.least; length < Math.min(text.length, REMNANT_CHARS.most); length++)
    remnants.push(REDACTED + text.slice(-length), text.slice(0, length) + REDACTED);
  return remnants.filter((remnant) => source.includes(remnant));
}

function eraseOccurrences(content: Buffer, offset: number, text: string): WorkspaceEdit[] {
  // A section that was cut off inside a character has no reliable offsets as UTF-8, so it is searched byte by byte.
  const encoding = isUtf8(content) ? "utf8" : "latin1";
  const source = content.toString(encoding);
  const spellings = spellingsInLog(text).map((spelling) => Buffer.from(spelling).toString(encoding));
  // Masking keeps a text such as "User" from matching a label. A text of several lines must match across the marks.
  const masked = source.replace(LINE_PREFIX, (prefix) => "\0".repeat(prefix.length));
  const texts = spellings.map((spelling) => spelling.replace(/\n> ?/g, (mark) => "\n".padEnd(mark.length, "\0")));
  let [chars, bytes] = [0, offset];
  const remnants = texts.flatMap((one) => findRemnants(masked, one));
  return findErasable(masked, [...texts, ...remnants]).map(({ start, end }) => {
    bytes += Buffer.byteLength(source.slice(chars, start), encoding);
    chars = start;
    return { offset: bytes, text: fill(Buffer.byteLength(source.slice(start, end), encoding), text) };
  });
}

async function editLog(workspace: Workspace, findEdits: (file: Buffer) => WorkspaceEdit[]): Promise<boolean> {
  if (typeof workspace.overwrite !== "function") return false;
  try {
    await withinSeconds(DEADLINE_SECONDS, undefined, () =>
      workspace.overwrite?.(LOG_FOLDER, (bytes) => findEdits(toBuffer(bytes))),
    );
    return true;
  } catch (cause) {
    throw new ThreadfoldError(
      "archive_failed",
      `Text could not be erased from the workspace's ${LOG_FOLDER} log (${messageOf(cause)}). Check that its files can be written to, and try again.`,
      { cause },
    );
  }
}

/**
 * Erases from one thread's entries in the daily log. Headings stay, so it can be run again. Returns false if the
 * workspace cannot remove text.
 * @throws {ThreadfoldError} `archive_failed`.
 */
export function eraseFromLog(workspace: Workspace, threadId: string, erasure: LogErasure): Promise<boolean> {
  const wanted = new Set(threadLabels(threadId));
  return editLog(workspace, (file) =>
    findEntries(file, wanted).sections.flatMap(({ handle, isSummary, offset, end }) => {
      const [span, content] = [parseHandle(handle), file.subarray(offset, end)];
      if (span && erasure.isErased(span.from, span.to, isSummary)) return eraseSection(content, offset);
      return erasure.text ? eraseOccurrences(content, offset, erasure.text) : [];
    }),
  );
}

/**
 * Like `eraseFromLog`, but removes all the content of these threads' entries. Their ids go last, so that an interrupted
 * run can be repeated.
 */
export function removeFromLog(workspace: Workspace, threadIds: readonly string[]): Promise<boolean> {
  const wanted = new Set(threadIds.flatMap(threadLabels));
  return editLog(workspace, (file) => {
    const { sections, labels } = findEntries(file, wanted);
    return [
      ...sections.flatMap(({ offset, end }) => eraseSection(file.subarray(offset, end), offset)),
      ...labels.map(({ offset, bytes }) => ({ offset, text: fill(bytes) })),
    ];
  });
}
