import { handleOf } from "../core/handles.js";
import { matchCalls } from "../core/match-calls.js";
import {
  type CallPart,
  findProgram,
  isResult,
  isText,
  loadedBy,
  type Message,
  type ResultPart,
  textOf,
} from "../core/message.js";
import { head, tail } from "../core/text.js";
import { type Activity, classifyCall, type ToolKind } from "./activity.js";
import { skillKey } from "./call-purpose.js";

/** A tool's original output, with the call that asked for it. */
export interface Output {
  readonly handle: string;
  readonly result: ResultPart;
  readonly text: string;
  /** Absent for a late result, whose call is in an earlier exchange. */
  readonly call?: CallPart;
  /** The script or batch that made `call`, if this is only one of its steps. */
  readonly outerCall?: CallPart;
  readonly activity: Activity;
  readonly failed: boolean;
  /** The skill's key, if the call loaded a skill. */
  readonly skill?: string;
  /**
   * Whether it should stay whole: it is a skill, loads a tool or is needed by a program, or the policy protects its
   * tool.
   */
  readonly isProtected: boolean;
}

/** What the caller's policy says about its tools. */
export interface ToolPolicy {
  readonly toolKinds: Readonly<Record<string, ToolKind>>;
  readonly protectedTools: readonly string[];
}

const UNKNOWN: Activity = { kind: "lookup", writes: [], notes: [] };

/** Harnesses put the exit code at one end of an output or the other. */
const ENDS_CHARS = 600;
const EXIT_CODE = /(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)|returncode)\W{1,4}(\d{1,3})\b/i;
const OPENS_WITH_ERROR =
  /^\W{0,3}(\w*error\b(?!"?: ?(?:null|false|0|""|\[\]|\{\}))|fatal\b|failed\b|\w+ failed\b|traceback\b)/i;
const SAYS_NOT_OK = /^\{\s{0,10}"(?:(?:ok|success)": ?false|status": ?"(?:error|declined|rejected)")/;
const FAILURE_LINE =
  /^(FAIL(ED)?\b|--- FAIL|npm (ERR!|error)|Traceback \(most|panic:|make: \*\*\*|error: failed to )|\b[1-9]\d* failed\b/m;

export function looksFailed(text: string, { kind }: Activity): boolean {
  const ends = `${head(text, ENDS_CHARS)}\n${tail(text, ENDS_CHARS)}`;
  const code = EXIT_CODE.exec(kind === "read" ? head(text, ENDS_CHARS / 2) : ends)?.[1];
  if (code !== undefined && code !== "0") return true;
  return OPENS_WITH_ERROR.test(text) || SAYS_NOT_OK.test(text) || (kind === "command" && FAILURE_LINE.test(ends));
}

const NOT_RUN =
  /^<tool_use_error>|\b(?:rejected|denied|declined|aborted) by (?:the )?user|\buser (?:doesn't want|denied|declined|rejected)/i;

/** Whether the user or the harness stopped the call, so that it neither happened nor failed. */
export const wasNotRun = (text: string): boolean => NOT_RUN.test(head(text, 200));

/** A harness may answer a repeated call with a short notice, such as "unchanged since the last read". */
const MAX_NOTICE_CHARS = 600;

/** Whether `later`, from the same call as `earlier`, has the content again and is not only a notice about it. */
export function isCopyOf(later: Output, earlier: Output): boolean {
  if (later.text.length > Math.min(MAX_NOTICE_CHARS, earlier.text.length * 0.7) || !later.result.content.every(isText))
    return true;
  const lines = later.text.split("\n").filter((line) => line.trim() !== "");
  return lines.length > 0 && lines.every((line) => earlier.text.includes(line));
}

/** The outputs in `messages`, each matched to its call among those messages. */
export function outputsIn(messages: readonly Message[], policy: ToolPolicy): Output[] {
  if (messages.length === 1 && !messages[0]?.parts.some(isResult)) return [];
  const calls = matchCalls(messages);
  return messages.flatMap((message) =>
    message.parts.filter(isResult).map((result) => {
      const call = calls.get(result);
      const activity = call ? classifyCall(call, policy.toolKinds) : UNKNOWN;
      const text = textOf(result.content);
      const failed = result.isError || looksFailed(text, activity);
      // A skill's text may well mention errors, so only a short result that looks like an error counts as one.
      const wasLoaded = !result.isError && !(failed && text.length < MAX_NOTICE_CHARS && !text.trim().includes("\n"));
      const skill = call && wasLoaded ? skillKey(call, activity) : undefined;
      const isNeededWhole = findProgram(result) !== undefined || loadedBy(result).length > 0;
      const isProtected =
        skill !== undefined || isNeededWhole || (call !== undefined && policy.protectedTools.includes(call.name));
      return { handle: handleOf(message, result), result, text, call, activity, failed, skill, isProtected };
    }),
  );
}
