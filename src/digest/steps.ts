// Splits a script into the calls that it made, and skips what the recall tool returned, before the digest reads an
// exchange.
import { objectOf, scalarText, tryParseJson } from "../core/json.js";
import { type CallPart, isText, textOf } from "../core/message.js";
import { isRecallCall, withoutRecallAnswers } from "../search/recall-answer.js";
import { type Activity, classifyCall, joinActivities } from "../tools/activity.js";
import { innerCalls } from "../tools/inner-calls.js";
import { looksFailed, type Output, type ToolPolicy } from "../tools/outputs.js";

/** Codex puts this ahead of what a script printed. */
const SCRIPT_HEADER = /^Script (.{1,60})\nWall time.{1,40}\nOutput:\n{0,2}/;
const SCRIPT_ERROR = /^Script error:\n/m;

/** Rewrites a command's result that a script printed as JSON into the form that Codex uses outside a script. */
function asPlainOutput(text: string): string {
  const { output, exit_code, session_id } = objectOf(/^\{\s{0,9}"/.test(text) && tryParseJson(text));
  if (typeof output !== "string" || (exit_code ?? session_id) === undefined) return text;
  const status =
    exit_code == null
      ? `running with session ID ${scalarText(session_id)}`
      : `exited with code ${scalarText(exit_code)}`;
  return `Result: printed\nProcess ${status}\nOutput:\n${output}`;
}

interface ScriptCall {
  readonly call: CallPart;
  readonly activity: Activity;
}

interface Step {
  /** Absent for a text that could have come from any of several calls. */
  readonly call?: CallPart;
  readonly activity: Activity;
  readonly text: string;
  readonly isStopped?: boolean;
}

/**
 * Matches what a script printed to its calls. With one text per call, they are assumed to be in order. Otherwise the
 * texts are joined.
 */
function matchOutputs(scriptCalls: readonly ScriptCall[], texts: readonly string[]): Step[] {
  if (texts.length === scriptCalls.length) return scriptCalls.map((step, at) => ({ ...step, text: texts[at] ?? "" }));
  const text = texts.join("\n");
  const printing = scriptCalls.filter(({ activity }) => activity.kind !== "write");
  const commands = printing.filter(({ activity }) => activity.kind === "command");
  // The commands are then judged together, like the steps of one shell line.
  const owners = commands.length > 0 ? commands : printing;
  const activity = joinActivities(owners.map((step) => step.activity));
  if (owners.length !== 1 && commands.length === 0)
    return [...scriptCalls.map((step) => ({ ...step, text: "" })), { activity: { ...activity, otherReads: [] }, text }];
  return scriptCalls.flatMap((step) => {
    if (step === owners.at(-1)) return { ...step, activity, text };
    return owners.includes(step) ? [] : { ...step, text: "" };
  });
}

/** A script stops at the call that threw: the one that its error names, or else the first that printed nothing. */
function matchUntilError(scriptCalls: readonly ScriptCall[], texts: readonly string[], error: string): Step[] {
  const named = scriptCalls.map(({ call }, at) => (error.includes(call.name) ? at : -1)).filter((at) => at >= 0);
  const at = named.find((one) => one >= texts.length) ?? named.at(-1) ?? texts.length;
  const thrower = scriptCalls[at];
  return [
    ...matchOutputs(scriptCalls.slice(0, at), texts),
    ...(thrower ? [{ ...thrower, text: error, isStopped: true }] : []),
  ];
}

function splitScript(output: Output, calls: readonly CallPart[], { toolKinds }: ToolPolicy): Output[] {
  const scriptCalls = calls
    .filter((call) => !isRecallCall(call))
    .map((call) => ({ call, activity: classifyCall(call, toolKinds) }));
  const [first = "", ...rest] = withoutRecallAnswers(output.result)
    .content.filter(isText)
    .map(({ text }) => text);
  const [header = "", status = ""] = SCRIPT_HEADER.exec(first) ?? [];
  const texts = [...(first === header ? [] : [first.slice(header.length)]), ...rest];
  const [printed = "", error] = status === "failed" ? (texts.pop() ?? "").split(SCRIPT_ERROR, 2) : [];
  const outputs = [...texts, ...(printed === "" ? [] : [printed])].map(asPlainOutput);
  // Keep the status, because it has the cell id with which a later call waits for the script.
  if (status.startsWith("running")) outputs.splice(0, outputs.length, `Process ${status}\n${outputs.join("\n")}`);
  const steps = error === undefined ? matchOutputs(scriptCalls, outputs) : matchUntilError(scriptCalls, outputs, error);
  return steps.map(({ call, activity, text, isStopped }) => {
    const failed = output.result.isError || isStopped === true || looksFailed(text, activity);
    return { ...output, call, outerCall: output.call, activity, text, failed };
  });
}

/**
 * Returns one output for each call that was really made. Calls of the recall tool are left out, since they only repeat
 * the history.
 */
export function expandScripts(outputs: readonly Output[], policy: ToolPolicy): Output[] {
  return outputs.flatMap((output) => {
    const { call, result } = output;
    if (call && isRecallCall(call)) return [];
    const calls = call ? innerCalls(call) : [];
    if (calls.length > 0) return splitScript(output, calls, policy);
    const rest = withoutRecallAnswers(result);
    return rest === result ? output : { ...output, text: textOf(rest.content) };
  });
}
