import { stripVTControlCharacters } from "node:util";
import { handleOf } from "../../core/handles.js";
import { isCall, isFromUser, isText, type Part } from "../../core/message.js";
import { abbreviate, head, oneLine } from "../../core/text.js";
import { type Activity, activityOf, bareCommand, shellActivity, type Write } from "../../tools/activity.js";
import { looksFailed, type Output } from "../../tools/outputs.js";
import type { FullPolicy } from "../policy.js";
import type { Slot } from "../slot.js";
import { outputsOf } from "../slot.js";

export const SOURCE_KINDS = [
  "user",
  "written",
  "argument",
  "read",
  "record",
  "echo",
  "prose",
  "command",
  "output",
] as const;
export type SourceKind = (typeof SOURCE_KINDS)[number];

/** One piece of text in an exchange, sorted by who made it and why. */
export interface Source {
  readonly kind: SourceKind;
  readonly handle: string;
  /** What it is, in a few words: a file, a tool or a command. */
  readonly label: string;
  readonly text: string;
  readonly path?: string;
  readonly write?: Write;
  /** Its names matter, but quoting it would not help. */
  readonly isDoneWith?: boolean;
  /** Set on the output of a shell command. */
  readonly run?: { readonly command: string; readonly failed: boolean };
}

const LABEL_CHARS = 80;

/** A harness that has no role for its own messages wraps them in tags, or names them as an observation. */
const FROM_HARNESS =
  /^\s*(<[a-z][\w-]{2,40}[ >][\s\S]*<\/[\w-]{3,41}>\s*$|observation:|caveat: the messages below|\[request interrupted)/i;

/** The lines that a harness puts ahead of a command's output, and the notes that it puts after a file. */
const OUTPUT_HEADER = /^(?:[A-Z][\w ]{2,24}: .*\n|Process .*\n){2,8}Output:\n/;
const WRAPPER_LINE = /^(<returncode>\d+<\/returncode>|<\/?output>)$\n?/gm;
const NUMBERED_LINE = /^ {0,8}\d{1,6}(?:\t|→|: ?(?!\d)|\| )/gm;

function cleanOutput(text: string): string {
  const note = text.lastIndexOf("<system-reminder>");
  const body = note >= 0 && text.trimEnd().endsWith("</system-reminder>") ? text.slice(0, note) : text;
  return body.replace(OUTPUT_HEADER, "").replace(WRAPPER_LINE, "");
}

const plain = (text: string): string =>
  (text.includes("\u001b") ? stripVTControlCharacters(text) : text).replaceAll("\r", "");

/** A command, or a tool with what it was asked about. */
function labelOf(name: string, { command, notes }: Activity): string {
  const label =
    command === undefined
      ? [name, ...notes.filter((note) => note.length < LABEL_CHARS / 2)].join(" ")
      : bareCommand(command);
  return abbreviate(oneLine(head(label, 2 * LABEL_CHARS)), LABEL_CHARS);
}

function outputSource(handle: string, name: string, output: string, activity: Activity, failed: boolean): Source {
  const { kind, path, command } = activity;
  const text = cleanOutput(plain(output));
  const wasRun = command !== undefined && kind === "command" && !text.startsWith("<tool_use_error>");
  const run = wasRun ? { command, failed } : undefined;
  const label = labelOf(name, activity);
  if (!failed && (kind === "read" || kind === "write")) {
    const isEcho = kind === "write";
    const lines = isEcho
      ? text
          .split("\n")
          .filter((line) => line.search(NUMBERED_LINE) === 0)
          .join("\n")
      : text;
    return {
      kind: isEcho ? "echo" : "read",
      handle,
      label: path ?? label,
      path,
      text: lines.replace(NUMBERED_LINE, ""),
    };
  }
  // Free text from a tool, such as a web page, could hold anything. A record has a shape, so it may be quoted.
  const isRecord = kind === "lookup" && !failed && /^[\s[]{0,40}[{"]/.test(text);
  return { kind: isRecord ? "record" : "output", handle, label, text, run };
}

function activitySources(handle: string, name: string, activity: Activity): Source[] {
  const { writes, notes, command } = activity;
  if (writes.length > 0)
    return writes.map((write) => ({
      kind: "written",
      handle,
      label: write.path ?? name,
      path: write.path,
      text: plain(write.written),
      write,
    }));
  // A search, a read or a commit is done with. A build or a test is run again, word for word.
  const isDoneWith = activity.kind === "search" || activity.kind === "read" || /^git /.test(bareCommand(command ?? ""));
  if (command !== undefined || isDoneWith) {
    const text = plain(command ?? notes.join("\n"));
    return [
      { kind: "command", handle, label: command === undefined ? name : labelOf(name, activity), text, isDoneWith },
    ];
  }
  return [
    {
      kind: "argument",
      handle,
      label: name,
      text: plain(notes.join("\n")),
      path: activity.kind === "write" ? activity.path : undefined,
    },
  ];
}

/** Splits a reply into its prose and the code that it shows. */
function replySources(handle: string, text: string): Source[] {
  return text.split(/^```(\w*)\n([\s\S]*?)(?:^```|$(?![\s\S]))/m).flatMap((piece, at, pieces): Source[] => {
    if (at % 3 === 0) return [{ kind: "prose", handle, label: "assistant", text: piece }];
    if (at % 3 === 1) return [];
    if (pieces[at - 1] === "bash") return activitySources(handle, "assistant", shellActivity(piece));
    return [{ kind: "argument", handle, label: "assistant", text: piece }];
  });
}

function userSource(handle: string, text: string, slot: Slot): Source {
  if (!FROM_HARNESS.test(text)) return { kind: "user", handle, label: "user", text: plain(text) };
  const activity = shellActivity(slot.answers ?? "");
  const source = outputSource(handle, "", text, activity, looksFailed(text, activity));
  return slot.answers === undefined ? { ...source, label: "note", run: undefined } : source;
}

/** The texts of a slot's original exchange, in order. With `isOpening`, a tagged user message is the task itself. */
export function sourcesOf(slot: Slot, policy: FullPolicy, isOpening = false): Source[] {
  const outputs = outputsOf(slot, policy);
  const byResult = new Map<Part, Output>(outputs.map((output) => [output.result, output]));
  const byCall = new Map(outputs.map((output) => [output.call, output]));
  return slot.exchange.messages.flatMap((message) =>
    message.parts.flatMap((part): Source[] => {
      const handle = handleOf(message, part);
      const output = byResult.get(part);
      if (output)
        return [outputSource(handle, output.call?.name ?? "tool", output.text, output.activity, output.failed)];
      if (isCall(part)) {
        const answer = byCall.get(part);
        const activity = answer?.activity ?? activityOf(part, policy.toolKinds);
        return activity.kind === "write" && answer?.failed ? [] : activitySources(handle, part.name, activity);
      }
      if (!isText(part) || message.from === "threadfold") return [];
      if (message.role === "assistant") return replySources(handle, plain(part.text));
      if (slot.exchange.kind === "instruction")
        return [{ kind: "argument", handle, label: "system message", text: plain(part.text) }];
      if (!isFromUser(message)) return [{ kind: "output", handle, label: "tool", text: plain(part.text) }];
      return [
        isOpening
          ? { kind: "user", handle, label: "user", text: plain(part.text) }
          : userSource(handle, part.text, slot),
      ];
    }),
  );
}

export const isFromHarness = (text: string): boolean => FROM_HARNESS.test(text);
