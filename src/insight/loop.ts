import { matchDuplicates } from "../compaction/duplicates.js";
import { startsTurn } from "../core/message.js";
import type { Output } from "../tools/outputs.js";
import { readRecent } from "./recent.js";
import type { View } from "./view.js";

/** One call, made again and again. */
export interface Loop {
  readonly tool: string;
  readonly arguments: string;
  /** The handles of its results, oldest first. */
  readonly handles: readonly string[];
  /** Every result is the same. If they differ, the model may be polling for something. */
  readonly isStuck: boolean;
}

/** A loop is looked for among this many of the latest calls, which is room for three rounds of four. */
const RECENT_CALLS = 12;

const keyOf = ({ call }: Output): string => `${call?.name} ${call?.arguments}`;

/** After a new change to a file, or a new command, it makes sense to look again. */
function sinceProgress(outputs: readonly Output[]): Output[] {
  const isProgress = (output: Output): boolean =>
    ["write", "command"].includes(output.activity.kind) &&
    !output.failed &&
    outputs.every((other) => other === output || keyOf(other) !== keyOf(output));
  return outputs.slice(outputs.findLastIndex(isProgress) + 1);
}

/** An error often counts its attempts, or tells the time. */
const failsAlike = (outputs: readonly Output[]): boolean =>
  outputs.every(({ failed }) => failed) && new Set(outputs.map(({ text }) => text.replace(/\d+/g, ""))).size === 1;

/** The call that has been made most often since the work last moved on, if it is still being made. */
export async function findLoop(view: View): Promise<Loop | undefined> {
  const recent = await readRecent(view);
  const outputsIn = (candidates: typeof recent): Output[] =>
    candidates.flatMap(({ outputs }) => outputs.filter(({ call, result }) => call && !result.running));
  // A user's message that has no reply yet does not end the turn in which the calls were made.
  const lastReply = recent.findLastIndex(({ message }) => message.role === "assistant");
  const turnStart = recent.findLastIndex(({ message }, at) => at < lastReply && startsTurn(message));
  const inTurn = new Set(outputsIn(recent.slice(turnStart + 1)));
  // The user may well ask the same thing again, so of earlier turns only the failures count.
  const outputs = sinceProgress(outputsIn(recent).slice(-RECENT_CALLS)).filter((one) => inTurn.has(one) || one.failed);
  const repeats = outputs
    .filter((output) => inTurn.has(output))
    .map((output) => outputs.filter((other) => keyOf(other) === keyOf(output)))
    .reduce((most, group) => (group.length >= most.length ? group : most), []);
  const call = repeats[0]?.call;
  if (!call) return undefined;
  const isStuck = failsAlike(repeats) || matchDuplicates(repeats).size === repeats.length - 1;
  return { tool: call.name, arguments: call.arguments, handles: repeats.map(({ handle }) => handle), isStuck };
}
