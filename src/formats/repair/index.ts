import { findProgram, isCall, isResult, type Message, type Part } from "../../core/message.js";
import type { Codec, Target } from "../codec.js";
import type { Rules } from "../rules.js";
import { dropEmpty } from "./drop-empty.js";
import { joinTurns } from "./join-turns.js";
import { matchReferences } from "./match-references.js";
import type { Repair } from "./repair.js";
import { repairCalls } from "./repair-calls.js";
import { repairIds } from "./repair-ids.js";
import { repairLinks } from "./repair-links.js";
import { repairEnding, repairRoles } from "./repair-roles.js";

/** A format, with the model and body that decide its rules. */
export interface Destination extends Target {
  readonly codec: Codec;
  readonly rules: Rules;
}

/** Repairs how messages relate to each other. It runs before planning, so that the planner counts what it adds. */
export function repairHistory(messages: readonly Message[], rules: Rules, repairs: Repair[]): readonly Message[] {
  const whole = dropEmpty(repairLinks(matchReferences(messages), repairs), rules, repairs);
  return repairRoles(repairCalls(whole, rules, repairs), rules, repairs);
}

/**
 * A format's own repairs usually run after planning. But they may drop a program, whose results then start to take
 * room. So if the history has a program, they run before planning too.
 */
export function repairAroundPrograms(
  messages: readonly Message[],
  destination: Destination,
  repairs: Repair[],
): readonly Message[] {
  if (destination.converted || !messages.some(({ parts }) => parts.some(findProgram))) return messages;
  return destination.codec.repair?.(messages, destination, repairs) ?? messages;
}

/** Whether `part` may pair with a part in another exchange, so that a distant cut can make it invalid. */
const reachesFar = (part: Part): boolean =>
  part.type === "opaque" ||
  part.needs !== undefined ||
  (isCall(part) && part.async === true) ||
  (isResult(part) && part.running === true);

/**
 * Runs `repairHistory` only up to just past the last cut. The rest is the end of `repaired`, which is already valid.
 */
function repairUpToLastCut(
  messages: readonly Message[],
  repaired: readonly Message[],
  rules: Rules,
  repairs: Repair[],
): readonly Message[] {
  const shift = repaired.length - messages.length;
  const lastCut = messages.findLastIndex((message, at) => message !== repaired[at + shift]);
  if (lastCut < 0 && shift === 0) return messages;
  // A request ended before each reply, so the history up to a reply can be repaired by itself.
  const end = messages.findIndex(
    ({ role }, at) => at > lastCut + 2 && role === "assistant" && messages[at - 1]?.role !== "assistant",
  );
  if (end < 0 || repaired.some(({ parts }) => parts.some(reachesFar))) return repairHistory(messages, rules, repairs);
  return [...repairHistory(messages.slice(0, end), rules, repairs), ...messages.slice(end)];
}

/**
 * Makes the planner's context valid. It repairs the faults that cuts created, and applies the rules that concern only
 * what is sent. `repaired` is the end of the history that the context was cut from.
 */
export function repairContext(
  context: readonly Message[],
  destination: Destination,
  repairs: Repair[],
  repaired: readonly Message[] = [],
): readonly Message[] {
  const { codec, rules, converted } = destination;
  const own = (messages: readonly Message[]) => codec.repair?.(messages, destination, repairs) ?? messages;
  const shared = (messages: readonly Message[]) => {
    const history = repairEnding(repairUpToLastCut(messages, repaired, rules, repairs), rules, repairs);
    return joinTurns(repairIds(history, rules, repairs), rules, repairs);
  };
  // A format's own repairs can leave a message empty, so they go first. But converted messages must be joined before
  // those repairs can apply.
  return converted ? own(shared(context)) : shared(own(context));
}
