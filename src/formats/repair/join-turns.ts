import { matchCalls } from "../../core/match-calls.js";
import { continuesReply, isCall, isResult, type Message, type Part } from "../../core/message.js";
import type { Rules } from "../rules.js";
import { type Repair, repairAt } from "./repair.js";

const sideOf = ({ role }: Message): string => (role === "tool" ? "user" : role);

/**
 * Why `after` must be joined to the message before it. Returns the fault to report, `""` to join silently, or
 * `undefined` not to join.
 */
function reasonToJoin(before: Message, after: Message, rules: Rules): string | undefined {
  if (rules.takesTurns && after.role !== "system" && sideOf(before) === sideOf(after)) {
    if (!before.raw || !after.raw || before.from || after.from) return "";
    if (rules.takesTurns === "required" || after.seq !== before.seq + 1)
      return `two ${sideOf(after)} messages stand in a row`;
  }
  if (continuesReply(after, before) && !after.raw) return "";
  if (continuesReply(after, before) && rules.refusesSplitCalls && before.parts.some(isCall))
    return "a turn of calls is followed by another reply, not by its results";
  if (before.role === "tool" && after.parts.some(isResult) && rules.resultsTogether !== "no") {
    if (!before.raw || !after.raw) return "";
    return rules.resultsTogether === "required" ? "the results of one reply are in several turns" : undefined;
  }
  if (before.role !== after.role || after.role === "tool") return undefined;
  const isRefused = after.role === "system" ? rules.prompt === "one-message" : rules.alternates;
  if (!isRefused) return undefined;
  return before.from || after.from ? "" : `two ${after.role} messages stand in a row`;
}

/**
 * Joins neighbours that the provider wants as one message. This runs last, because a joined message has only one seq.
 */
export function joinTurns(messages: readonly Message[], rules: Rules, repairs: Repair[]): readonly Message[] {
  const runs: [Message, ...Message[]][] = [];
  for (const message of messages) {
    const run = runs.at(-1);
    const before = run?.at(-1);
    const reason = before && reasonToJoin(before, message, rules);
    if (reason) repairs.push(repairAt(message, undefined, reason, "joined them"));
    if (run && reason !== undefined) run.push(message);
    else runs.push([message]);
  }
  if (runs.length === messages.length) return messages;

  // Results without ids are paired by position, so they go in the order of their calls.
  const matches = matchCalls(messages);
  const callOrder = new Map(messages.flatMap(({ parts }) => parts.filter(isCall)).map((call, at) => [call, at]));
  const rank = (part: Part): number => {
    const call = isResult(part) ? matches.get(part) : undefined;
    return (call && callOrder.get(call)) ?? callOrder.size;
  };
  return runs.map((run) => {
    if (run.length === 1) return run[0];
    const raws = run.flatMap((message) => (message.raw ? Object.entries(message.raw) : []));
    const parts = run.flatMap((message) => message.parts).sort((a, b) => rank(a) - rank(b));
    return {
      ...run[0],
      ...run.at(-1),
      parts,
      raw: raws.length > 0 ? Object.fromEntries(raws) : undefined,
      edited: true,
    };
  });
}
