import { handleOf } from "../../core/handles.js";
import type { Message, Part } from "../../core/message.js";

/** One broken rule, and what was done about it. */
export interface Repair {
  /** Absent when the fault is outside the history. */
  readonly seq?: number;
  /** A handle, or the name of a field of the body. */
  readonly handle: string;
  readonly fault: string;
  readonly remedy: string;
  readonly removed?: readonly Part[];
  readonly added?: readonly Part[];
}

export function repairAt(message: Message, part: Part | undefined, fault: string, remedy: string): Repair {
  return { seq: message.seq, handle: handleOf(message, part), fault, remedy };
}

/** A repair that removes `part`, or the whole message if no part is given. */
export function dropped(message: Message, part: Part | undefined, fault: string): Repair {
  return { ...repairAt(message, part, fault, "dropped it"), removed: part ? [part] : message.parts };
}

export const bodyRepair = (field: string, fault: string, remedy: string): Repair => ({ handle: field, fault, remedy });

/** Returns a function that records the repair of one part of `message`, and returns the part's replacement, if any. */
export const createReplacer =
  (message: Message, repairs: Repair[]) =>
  (part: Part, fault: string, remedy: string, replacement?: Part): Part | undefined => {
    repairs.push({
      ...repairAt(message, part, fault, remedy),
      removed: [part],
      added: replacement ? [replacement] : [],
    });
    return replacement;
  };
