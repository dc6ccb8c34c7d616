import type { Role } from "../core/message.js";
import type { ToolKind } from "../tools/activity.js";
import type { Output } from "../tools/outputs.js";

/** File contents and records are what later replies copy from. Logs and listings are rarely read twice. */
const KIND_POINTS: Readonly<Record<ToolKind, number>> = { read: 30, lookup: 30, write: 15, search: 5, command: 5 };
const RECENCY_POINTS = 35;
const ERROR_POINTS = 25;
const SIZE_POINTS = 10;

/** An output that takes this share of the room, or more, gets no points for being small. */
const LARGE_SHARE = 0.05;

/**
 * An output that scores below this may be pruned. Only a successful command, a search or an edit's confirmation can.
 */
export const LOW_IMPORTANCE = 30;

interface OutputMeasures {
  readonly tokens: number;
  /** The tokens added to the conversation since the output. */
  readonly ageTokens: number;
  readonly room: number;
}

/** How likely an output is to be needed again, from 0 to 100. */
export function scoreImportance({ activity, failed }: Output, { tokens, ageTokens, room }: OutputMeasures): number {
  const recency = Math.max(0, 1 - ageTokens / room);
  const smallness = Math.max(0, 1 - tokens / (room * LARGE_SHARE));
  return Math.round(
    KIND_POINTS[activity.kind] + RECENCY_POINTS * recency + SIZE_POINTS * smallness + (failed ? ERROR_POINTS : 0),
  );
}

/**
 * Importance on the same scale for anything that is not a tool output. User text outranks every output except a
 * failure.
 */
export const ROLE_IMPORTANCE: Readonly<Record<Role, number>> = { system: 100, user: 80, assistant: 50, tool: 30 };
