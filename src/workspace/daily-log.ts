import { withinSeconds } from "../core/deadline.js";
import { messageOf, ThreadfoldError } from "../core/errors.js";
import { REDACTED, redact } from "../core/redact.js";
import { abbreviate, escaped } from "../core/text.js";
import { sha256 } from "../platform/crypto.js";
import type { Workspace } from "./workspace.js";

export interface ArchivedTurn {
  /** The turn's number in its thread, from 1. Messages before the user's first one are turn 0. */
  readonly number: number;
  readonly handle: string;
  readonly user: string;
  readonly agent: string;
  readonly tools: readonly string[];
}

export const LOG_FOLDER = "daily";

const DEADLINE_SECONDS = 15;

/** Every character that some editor or terminal treats as a line break. */
const LINE_BREAK = /\r\n|[\n\r\v\f\u0085\u2028\u2029]/;

/** Control characters are escaped, because people read the log in terminals too. */
const CONTROL = /[^\P{Cc}\t]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const printable = (line: string): string => escaped(line, CONTROL);

/** Every line is quoted, so that message text cannot forge a heading or leave a code fence open. */
const quoteLines = (text: string): string =>
  text
    .trim()
    .split(LINE_BREAK)
    .map((line) => `> ${printable(line)}`.trimEnd())
    .join("\n");

const quote = (text: string): string => quoteLines(redact(text));

const code = (text: string): string => `\`${printable(abbreviate(redact(text), 300)).replaceAll("`", "'")}\``;

/**
 * The labels by which entries name a thread. New entries use the first. An id that is redacted, shortened or escaped
 * could look like another thread's, so its label ends in a hash. Earlier releases wrote no hash, and that is the second
 * label.
 */
export function threadLabels(threadId: string): readonly [string, ...string[]] {
  const shown = code(threadId).toWellFormed();
  if (shown === `\`${threadId}\``) return [shown];
  return [`${shown} (${sha256(Buffer.from(threadId, "utf16le"), "hex").slice(0, 12)})`, shown];
}

/** The ways in which `text` may be written inside a quotation. */
export function spellingsInLog(text: string): string[] {
  const redacted = redact(text);
  // A text that was redacted whole is only the marker, which would match every other redacted secret.
  const texts = redacted === REDACTED ? [text] : [text, redacted];
  return texts.map((one) => quoteLines(one).slice("> ".length).toWellFormed());
}

async function addEntry(
  workspace: Workspace,
  title: string,
  threadId: string,
  handle: string,
  body: readonly string[],
): Promise<void> {
  const now = new Date().toISOString();
  const path = `${LOG_FOLDER}/${now.slice(0, 10)}.md`;
  const heading = [`## ${title} (${now.slice(11, 16)} UTC)`, `Thread ${threadLabels(threadId)[0]}, messages ${handle}`];
  // It opens with a line break, in case the last entry was cut off.
  const text = `\n${[...heading, ...body].join("\n\n")}\n`.toWellFormed();
  try {
    await withinSeconds(DEADLINE_SECONDS, undefined, () => workspace.append(path, text));
  } catch (cause) {
    throw new ThreadfoldError(
      "archive_failed",
      `The workspace's ${path} could not be written (${messageOf(cause)}). Check that it can be written to, and has space.`,
      { cause },
    );
  }
}

/** @throws {ThreadfoldError} `archive_failed`. */
export const logSummary = (workspace: Workspace, threadId: string, handle: string, text: string): Promise<void> =>
  addEntry(workspace, "Context Summary", threadId, handle, [quote(text)]);

const renderTurn = ({ number, handle, user, agent, tools }: ArchivedTurn): string[] => [
  `### Turn ${number} (${handle})`,
  ...(user.trim() ? [`**User:**\n${quote(user)}`] : []),
  ...(agent.trim() ? [`**Agent:**\n${quote(agent)}`] : []),
  ...(tools.length > 0 ? [`**Tools:** ${tools.map(code).join(", ")}`] : []),
];

/** @throws {ThreadfoldError} `archive_failed`. */
export const logTurns = (
  workspace: Workspace,
  threadId: string,
  handle: string,
  turns: readonly ArchivedTurn[],
): Promise<void> => addEntry(workspace, "Archived Context", threadId, handle, turns.flatMap(renderTurn));
