import type { Message } from "../../core/message.js";
import type { Codec, Target } from "../codec.js";
import type { Rules } from "../rules.js";
import { dropEmpty } from "./drop-empty.js";
import { joinTurns } from "./join-turns.js";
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

/** Mends how messages relate to each other. It runs before planning, so that the planner counts what it adds. */
export function repairHistory(messages: readonly Message[], rules: Rules, repairs: Repair[]): readonly Message[] {
  const whole = dropEmpty(repairLinks(messages, repairs), rules, repairs);
  return repairRoles(repairCalls(whole, rules, repairs), rules, repairs);
}

/** Makes the planner's context valid: the seams that its cuts left, and the rules that concern only what is sent. */
export function repairContext(
  context: readonly Message[],
  destination: Destination,
  repairs: Repair[],
): readonly Message[] {
  const { codec, rules, converted } = destination;
  const own = (messages: readonly Message[]) => codec.repair?.(messages, destination, repairs) ?? messages;
  const shared = (messages: readonly Message[]) => {
    const history = repairEnding(repairHistory(messages, rules, repairs), rules, repairs);
    return joinTurns(repairIds(history, rules, repairs), rules, repairs);
  };
  // A format's own repairs can leave a message empty, so they go first. Converted messages take their shape only when joined.
  return converted ? own(shared(context)) : shared(own(context));
}
