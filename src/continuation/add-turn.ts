import * as z from "zod";
import { hasCode, ThreadfoldError } from "../core/errors.js";
import { isList } from "../core/json.js";
import { checkOptions, options } from "../core/options.js";
import { plural, quoted } from "../core/text.js";
import { versionOf } from "../threads/log/records.js";
import type { Memory } from "../threads/memory.js";
import { name } from "../threads/options.js";
import { findDiscussion, noDiscussion, START_ANEW } from "./discussion.js";
import { notesOf, TURN, type Turn, toMessage } from "./turn.js";

const OPTIONS = options({ key: name });
const TURNS = z.object({ turn: TURN.optional(), turns: z.array(TURN).optional() });

export const discussionFull = (id: string, maxTurns: number, wanted: number, cause?: unknown): ThreadfoldError =>
  new ThreadfoldError(
    "thread_full",
    `The discussion ${quoted(id)} has a limit of ${plural(maxTurns, "turn")}, and no room for ${wanted} more. ${START_ANEW}`,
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
  const [messages, metadata] = [turns.map(toMessage), turns.map(notesOf)];
  const { thread, head, maxTurns } = await findDiscussion(memory, id);
  try {
    const { version } = await thread.append(messages, { key: given.key, metadata });
    const abandoned = versionOf(head) - head.branch.count;
    return { remaining: maxTurns - (version - abandoned) };
  } catch (error) {
    if (hasCode(error, "thread_full")) throw discussionFull(id, maxTurns, turns.length, error);
    throw hasCode(error, "not_found") ? noDiscussion(id) : error;
  }
}
