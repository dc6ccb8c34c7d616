import { handleOf } from "../../core/handles.js";
import { toJsonText } from "../../core/json.js";
import type { CallPart } from "../../core/message.js";
import { abbreviate, head, plural } from "../../core/text.js";
import { bareCommand } from "../../tools/activity.js";
import { questionsIn } from "../../tools/call-purpose.js";
import { commandEffect, isKnownAction, mayBeAction } from "../../tools/effects.js";
import { readArguments } from "../../tools/inner-calls.js";
import { type Output, wasNotRun } from "../../tools/outputs.js";
import { cleanOutput } from "../clean-output.js";
import { type Section, safeName, shortLine, toolQuote } from "../frame.js";
import type { DigestExchange } from "../input.js";
import { LEFT_RUNNING } from "../open/jobs.js";
import { isTodoCall } from "../open/todos.js";
import { type Run, runsIn } from "../runs.js";
import { VALUE_CHARS } from "../sources.js";

/** A call that changed something outside the conversation, such as a message sent, a commit or a payment. */
export interface Action {
  readonly seq: number;
  readonly line: string;
  /** True if its name says that it changes something. False if its name merely doesn't say that it only reads. */
  readonly isCertain: boolean;
}

export interface ActionLog {
  readonly actions: readonly Action[];
  /** How many certain actions were dropped because the list was full. */
  readonly dropped: number;
}

const MAX_ACTIONS = 150;
const COMMAND_CHARS = 110;
const ARGUMENTS_CHARS = 220;
const RESULT_CHARS = 100;
const BRIEF_CHARS = 110;

/** What a commit or a new pull request prints about itself. */
const RECEIPT = /^\[[^\]\n]{1,100} [\da-f]{7,12}\].*|^https:\/\/\S{1,200}$/m;

function describeCall(call: CallPart): string {
  const values = Object.entries(readArguments(call)).map(([key, value]) => {
    const text = typeof value === "string" ? value : toJsonText(value);
    return `${key}=${JSON.stringify(shortLine(text, VALUE_CHARS))}`;
  });
  return `called ${safeName(call.name)}(${shortLine(values.join(", "), ARGUMENTS_CHARS)})`;
}

function callAction(
  { call, outerCall, activity, text, failed, skill }: Output,
  { messages }: DigestExchange,
): Action[] {
  if (!call || failed || activity.kind !== "lookup" || !mayBeAction(call) || wasNotRun(text)) return [];
  if (isTodoCall(call) || skill !== undefined || questionsIn(call).length > 0) return [];
  const message = messages.find(({ parts }) => parts.includes(outerCall ?? call));
  const isCertain = isKnownAction(call);
  // An unknown tool may have fetched a web page, so its result is not quoted.
  const result = isCertain && text.trim() !== "" ? ` → ${toolQuote(text, RESULT_CHARS)}` : "";
  return message
    ? [{ seq: message.seq, line: `${handleOf(message, outerCall ?? call)} ${describeCall(call)}${result}`, isCertain }]
    : [];
}

function commandAction({ seq, command, text, failed }: Run): Action[] {
  const effect = commandEffect(bareCommand(command));
  if (effect === undefined) return [];
  const start = head(text, 4000);
  const receipt = RECEIPT.exec(cleanOutput(start))?.[0];
  const hasCommitted = receipt?.startsWith("[") === true;
  // A commit still happened, even if the push after it failed.
  if ((failed && !hasCommitted) || (!receipt && /^nothing (added )?to commit/m.test(start))) return [];
  const verb = LEFT_RUNNING.test(head(text, 500)) ? "started" : "ran";
  // Drop the commit message from the command, because the receipt has it.
  const what = shortLine(hasCommitted ? effect.replace(/ -[a-z]?m [\s\S]*?(?=&&|$)/, " ") : effect, COMMAND_CHARS);
  const result = `${receipt ? ` → ${toolQuote(receipt, RESULT_CHARS)}` : ""}${failed ? ", and then failed" : ""}`;
  return [{ seq, line: `#${seq} ${verb} ${what}${result}`, isCertain: true }];
}

const actionsIn = (exchange: DigestExchange): Action[] => [
  ...runsIn(exchange).flatMap(commandAction),
  ...exchange.outputs.flatMap((output) => callAction(output, exchange)),
];

/** Shortens an action to its tool and first arguments. */
export const shortenAction = (action: Action): Action => ({ ...action, line: abbreviate(action.line, BRIEF_CHARS) });

/** Sorts the certain actions first, and then the newest first. */
export const sortActions = (actions: readonly Action[]): Action[] =>
  actions.toSorted((a, b) => Number(b.isCertain) - Number(a.isCertain) || b.seq - a.seq);

const countCertain = (actions: readonly Action[]): number => actions.filter(({ isCertain }) => isCertain).length;

export function logActions({ actions, dropped }: ActionLog, gone: readonly DigestExchange[]): ActionLog {
  const all = sortActions([...actions, ...gone.flatMap(actionsIn)]);
  return { actions: all.slice(0, MAX_ACTIONS), dropped: dropped + countCertain(all.slice(MAX_ACTIONS)) };
}

/**
 * The section says how many actions are left out, so that the model does not assume that a missing one is still to do.
 */
export function actionsSection(shown: readonly Action[], { actions, dropped }: ActionLog): Section {
  const missing = dropped + countCertain(actions) - countCertain(shown);
  return {
    title: "Actions already taken (do not repeat them by mistake)",
    lines: [
      ...(missing > 0 ? [`… ${plural(missing, "earlier action")} not listed`] : []),
      ...shown.toSorted((a, b) => a.seq - b.seq).map(({ line }) => line),
    ],
  };
}
