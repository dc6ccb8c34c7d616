import type { Role } from "../core/message.js";
import type { ToolKind } from "../tools/activity.js";
import type { Output } from "../tools/outputs.js";

/** File contents and records are what later replies copy from. Logs and listings are rarely read twice. */
const KIND_POINTS: Readonly<Record<ToolKind, number>> = { read: 30, lookup: 30, write: 15, search: 5, command: 5 };
const RECENCY_POINTS = 35;
const ERROR_POINTS = 25;
const SIZE_POINTS = 10;

/** An output of this share of the room earns nothing for being small. */
const LARGE_SHARE = 0.05;

/** Only a passing command, a search or an edit's echo can score under this. */
export const LOW_IMPORTANCE = 30;

export interface Standing {
  readonly tokens: number;
  /** How many tokens have been said since. */
  readonly ageTokens: number;
  readonly room: number;
}

/** How likely an output is to be needed again, from 0 to 100. */
export function importanceOf({ activity, failed }: Output, { tokens, ageTokens, room }: Standing): number {
  const recency = Math.max(0, 1 - ageTokens / room);
  const smallness = Math.max(0, 1 - tokens / (room * LARGE_SHARE));
  return Math.round(
    KIND_POINTS[activity.kind] + RECENCY_POINTS * recency + SIZE_POINTS * smallness + (failed ? ERROR_POINTS : 0),
  );
}

/** On the same scale, for what is not a tool's output. The user's words outrank every output but a failure. */
export const ROLE_IMPORTANCE: Readonly<Record<Role, number>> = { system: 100, user: 80, assistant: 50, tool: 30 };
