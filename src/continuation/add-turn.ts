import * as z from "zod";
import { hasCode, ThreadfoldError } from "../core/errors.js";
import { isList } from "../core/json.js";
import { checkOptions, name, options } from "../core/options.js";
import { plural, quoted } from "../core/text.js";
import type { Memory } from "../threads/index.js";
import { findDiscussion, noDiscussion, START_AGAIN } from "./discussion.js";
import { readTurnMetadata, TURN, type Turn, toMessage } from "./turn.js";

const OPTIONS = options({ key: name });
const TURNS = z.object({ turn: TURN.optional(), turns: z.array(TURN).optional() });

export const discussionFull = (id: string, maxTurns: number, wanted: number, cause?: unknown): ThreadfoldError =>
  new ThreadfoldError(
    "thread_full",
    `The discussion ${quoted(id)} has a limit of ${plural(maxTurns, "turn")}, and no room for ${wanted} more. ${START_AGAIN}`,
    { cause },
  );

/**
 * Adds a turn, or all of an array or none of it, and renews the expiry. A second call with the same `key` adds nothing.
 *
 * @throws {ThreadfoldError} `not_found`, `thread_full` or `invalid_input`.
 */
export async function addTurn(
  memory: Memory,
  id: string,
  turnOrTurns: Turn | readonly Turn[],
  given: { readonly key?: string } = {},
): Promise<{ readonly remaining: number }> {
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
