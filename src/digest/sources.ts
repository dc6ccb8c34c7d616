import { groupBy } from "../core/group-by.js";
import { handleOf } from "../core/handles.js";
import {
  type CallPart,
  isCall,
  isFromUser,
  isResult,
  isText,
  type Message,
  type Part,
  type TextPart,
} from "../core/message.js";
import { isRecallCall } from "../search/recall-answer.js";
import { type Activity, bareCommand, classifyCall, shellActivity, type Write } from "../tools/activity.js";
import { questionsIn } from "../tools/call-purpose.js";
import { isKnownAction } from "../tools/effects.js";
import { builtInCall } from "../tools/inner-calls.js";
import { looksFailed, type Output, type ToolPolicy } from "../tools/outputs.js";
import { cleanOutput, stripTerminalCodes } from "./clean-output.js";
import { shortLine } from "./frame.js";
import type { DigestExchange } from "./input.js";
import { isTodoCall } from "./open/todos.js";
import { userParts } from "./user-text.js";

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

/** One piece of text in an exchange, classified by who wrote it and why. */
export interface Source {
  readonly kind: SourceKind;
  readonly handle: string;
  /** What it is, in a few words: a file, a tool or a command. */
  readonly label: string;
  readonly text: string;
  readonly path?: string;
  readonly write?: Write;
  /** Whether only its names matter, because quoting it would not help. */
  readonly isDoneWith?: boolean;
}

const LABEL_CHARS = 80;

/** How many characters of each argument the list of actions shows. */
export const VALUE_CHARS = 60;

const NUMBERED_LINE = /^ {0,8}\d{1,6}(?:\t|→|: ?(?!\d)|\| )/gm;

/** The command, or the tool's name with its short arguments. */
function writeLabel(name: string, { command, notes }: Activity): string {
  const label =
    command === undefined
      ? [name, ...notes.filter((note) => note.length < LABEL_CHARS / 2)].join(" ")
      : bareCommand(command);
  return shortLine(label, LABEL_CHARS);
}

function outputSource(handle: string, name: string, output: string, activity: Activity, failed: boolean): Source {
  const { kind, path } = activity;
  const text = cleanOutput(output);
  const label = writeLabel(name, activity);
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
  // Free text from a tool, such as a web page, could contain anything. A JSON record is structured, so it may be
  // quoted.
  const isRecord = kind === "lookup" && !failed && /^[\s[]{0,40}[{"]/.test(text);
  return { kind: isRecord ? "record" : "output", handle, label, text };
}

function activitySources(handle: string, name: string, activity: Activity): Source[] {
  const { writes, notes, command } = activity;
  if (writes.length > 0)
    return writes.map((write) => ({
      kind: "written",
      handle,
      label: write.path ?? name,
      path: write.path,
      text: stripTerminalCodes(write.written),
      write,
    }));
  // A search, a read or a commit won't be repeated. A build or a test will be run again, word for word.
  const isDoneWith = activity.kind === "search" || activity.kind === "read" || /^git /.test(bareCommand(command ?? ""));
  if (command !== undefined || isDoneWith) {
    const text = stripTerminalCodes(command ?? notes.join("\n"));
    return [
      { kind: "command", handle, label: command === undefined ? name : writeLabel(name, activity), text, isDoneWith },
    ];
  }
  return [
    {
      kind: "argument",
      handle,
      label: name,
      text: stripTerminalCodes(notes.join("\n")),
      path: activity.kind === "write" ? activity.path : undefined,
    },
  ];
}

/** Splits a message into its prose and the code that it shows. */
function textSources(handle: string, text: string, speaker: "user" | "assistant"): Source[] {
  return text.split(/^```(\w*)\n([\s\S]*?)(?:^```|$(?![\s\S]))/m).flatMap((piece, at, pieces): Source[] => {
    if (at % 3 === 0) return [{ kind: speaker === "user" ? "user" : "prose", handle, label: speaker, text: piece }];
    if (at % 3 === 1) return [];
    if (speaker === "user") return [{ kind: "argument", handle, label: "pasted by the user", text: piece }];
    if (pieces[at - 1] === "bash") return activitySources(handle, "assistant", shellActivity(piece));
    return [{ kind: "argument", handle, label: "assistant", text: piece }];
  });
}

function userSources(message: Message, part: TextPart, { answers }: DigestExchange): Source[] {
  const { typed, rulesKey } = userParts(message, answers).find((one) => one.part === part) ?? {};
  const [handle, text] = [handleOf(message, part), part.text];
  // A rules file is folded only after a newer copy has replaced it, so there is nothing in it to quote.
  if (rulesKey !== undefined) return [];
  if (typed) return textSources(handle, stripTerminalCodes(text), "user");
  const activity = shellActivity(answers ?? "");
  const source = outputSource(handle, "", text, activity, looksFailed(text, activity));
  return [answers === undefined ? { ...source, label: "note" } : source];
}

/** A file that was read along with others. It has no text, because the output cannot be split among the files. */
const fileSource = (handle: string, path: string): Source => ({ kind: "read", handle, label: path, path, text: "" });

const resultSources = ({ handle, call, text, activity, failed }: Output): Source[] => [
  ...(failed ? [] : (activity.otherReads ?? [])).map((path) => fileSource(handle, path)),
  outputSource(handle, call?.name ?? "tool", text, activity, failed),
];

function callSources(handle: string, call: CallPart, activity: Activity, failed: boolean): Source[] {
  const { kind, notes } = activity;
  // Other sections show the latest state of to-do lists and questions.
  if (kind === "lookup" && (isTodoCall(call) || questionsIn(call).length > 0))
    return [{ kind: "prose", handle, label: call.name, text: notes.filter((note) => note.includes(" ")).join("\n") }];
  if (kind === "lookup" && isKnownAction(call) && notes.every((note) => note.length <= VALUE_CHARS))
    return [{ kind: "argument", handle, label: call.name, text: notes.join("\n"), isDoneWith: true }];
  return kind === "write" && failed ? [] : activitySources(handle, call.name, activity);
}

/**
 * The sources of a call to a provider's built-in tool. Its result is opaque, so the files that it read come from the
 * call.
 */
function builtInSources(handle: string, call: CallPart, policy: ToolPolicy): Source[] {
  const activity = classifyCall(call, policy.toolKinds);
  const { kind, path, otherReads = [] } = activity;
  const files = kind === "read" && path ? [path, ...otherReads] : otherReads;
  return [...activitySources(handle, call.name, activity), ...files.map((file) => fileSource(handle, file))];
}

/** The texts of an exchange, in order. */
export function listSources(exchange: DigestExchange, policy: ToolPolicy): Source[] {
  const { outputs, messages } = exchange;
  const byResult = groupBy(outputs, ({ result }): Part => result);
  const byCall = groupBy(outputs, ({ call, outerCall }) => outerCall ?? call);
  const parts = messages.flatMap((message) => message.parts);
  return messages.flatMap((message) =>
    message.parts.flatMap((part): Source[] => {
      const handle = handleOf(message, part);
      if (isResult(part)) return byResult.get(part)?.flatMap(resultSources) ?? [];
      if (isCall(part)) {
        const answers = byCall.get(part);
        if (answers)
          return answers.flatMap(({ call = part, activity, failed }) => callSources(handle, call, activity, failed));
        return isRecallCall(part) ? [] : callSources(handle, part, classifyCall(part, policy.toolKinds), false);
      }
      const builtIn = builtInCall(part, parts);
      if (builtIn) return builtInSources(handle, builtIn, policy);
      if (!isText(part) || message.from === "threadfold") return [];
      if (message.role === "assistant") return textSources(handle, stripTerminalCodes(part.text), "assistant");
      if (exchange.kind === "instruction")
        return [{ kind: "argument", handle, label: "system message", text: stripTerminalCodes(part.text) }];
      if (part.isAttachment)
        return [{ kind: "read", handle, label: "an attachment", text: stripTerminalCodes(part.text) }];
      if (!isFromUser(message)) return [{ kind: "output", handle, label: "tool", text: stripTerminalCodes(part.text) }];
      return userSources(message, part, exchange);
    }),
  );
}

/** Only the files that an exchange's calls read or wrote, without their text. */
export const listFileSources = ({ outputs, messages }: DigestExchange): Source[] =>
  outputs.flatMap(({ handle, failed, activity, call, outerCall = call }): Source[] => {
    const { kind, path, otherReads = [] } = activity;
    if (failed) return [];
    if (kind !== "write")
      return (kind === "read" && path ? [...otherReads, path] : otherReads).map((one) => fileSource(handle, one));
    const caller = outerCall && messages.find(({ parts }) => parts.includes(outerCall));
    return activitySources(caller ? handleOf(caller, outerCall) : handle, "", activity);
  });
