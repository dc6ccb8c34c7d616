import * as z from "zod";
import { hasCode, ThreadfoldError } from "../core/errors.js";
import { isList } from "../core/json.js";
import { checkOptions, name, options } from "../core/options.js";
import { plural, quoted } from "../core/text.js";
import type { Memory } from "../threads/index.js";
import { findDiscussion, noDiscussion, START_AGAIN } from "./discussion.js";
import { readTurnMetadata, TURN, type Turn, toMessage } from "./turn.js";

export interface AddTurnOptions {
  /**
   * An idempotency key. A second call with the same key adds nothing, and returns the first result. Defaults to none.
   */
  readonly key?: string;
}

export interface AddTurnResult {
  /** How many more turns the discussion can take. */
  readonly remaining: number;
}

const OPTIONS = options({ key: name });
const TURNS = z.object({ turn: TURN.optional(), turns: z.array(TURN).optional() });

export const discussionFull = (id: string, maxTurns: number, wanted: number, cause?: unknown): ThreadfoldError =>
  new ThreadfoldError(
    "thread_full",
    `The discussion ${quoted(id)} has a limit of ${plural(maxTurns, "turn")}, and no room for ${wanted} more. ${START_AGAIN}`,
    { cause },
  );

/**
 * Adds a turn, or an array of turns, to a discussion and renews its expiry. An array is stored whole or not at all.
 * Returns how many more turns the discussion can take.
 *
 * @throws {ThreadfoldError} `not_found` if there is no such discussion, `thread_full` past its `maxTurns`, or
 * `invalid_input` for a malformed turn.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { addTurn, startDiscussion } from "threadfold/continuation";
 *
 * const memory = await openMemory();
 * const id = await startDiscussion(memory, { tool: "review", maxTurns: 10 });
 * const { remaining } = await addTurn(memory, id, [
 *   { role: "user", content: "Is this lock safe?", files: ["lock.ts"] },
 *   { role: "assistant", content: "Not across hosts." },
 * ]);
 * console.log(remaining);
 * ```
 * ```text
 * 8
 * ```
 */
export async function addTurn(
  memory: Memory,
  id: string,
  turnOrTurns: Turn | readonly Turn[],
  given: AddTurnOptions = {},
): Promise<AddTurnResult> {
  checkOptions(given, OPTIONS);
  checkOptions(isList(turnOrTurns) ? { turns: turnOrTurns } : { turn: turnOrTurns ?? null }, TURNS, {
    code: "invalid_input",
  });
  const turns = [turnOrTurns].flat();
  const [messages, metadata] = [turns.map(toMessage), turns.map(readTurnMetadata)];
  const { thread, branch, maxTurns } = await findDiscussion(memory, id);
  try {
    const { version } = await thread.append(messages, { key: given.key, metadata });
    return { remaining: maxTurns - branch.count - (version - branch.head.version) };
  } catch (error) {
    if (hasCode(error, "thread_full")) throw discussionFull(id, maxTurns, turns.length, error);
    throw hasCode(error, "not_found") ? noDiscussion(id) : error;
  }
}
