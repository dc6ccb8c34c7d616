import { ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { sleep } from "../platform/event-loop.js";

/**
 * A writer that keeps losing to other writers waits up to this long between tries, and gives up after about a minute.
 */
const MAX_BACKOFF_MS = 30;
const MAX_TRIES = 4000;

/** Runs `attempt` until it returns a result. It must return `undefined` if another writer came first. */
export async function retryOnConflict<T>(id: string, attempt: () => Promise<T | undefined>): Promise<T> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const result = await attempt();
    if (result !== undefined) return result;
    if (tries > 0) await sleep(Math.random() * Math.min(2 ** tries, MAX_BACKOFF_MS));
  }
  throw new ThreadfoldError(
    "conflict",
    `Other writers kept changing the thread ${quoted(id)}. Nothing was stored. Try again.`,
  );
}
