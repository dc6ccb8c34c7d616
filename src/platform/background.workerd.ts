import { waitUntil } from "cloudflare:workers";
import type * as node from "./background.js";

/** The length doesn't matter, because the timer only has to exist. */
const TICK_MS = 10_000;

/**
 * A Worker drops any work that a request leaves running, so anything waiting for that work would wait for ever. It also
 * cancels, as hung, a request that is only waiting for another request's work. `waitUntil` prevents the first, and a
 * timer prevents the second. https://developers.cloudflare.com/changelog/2025-08-08-add-waituntil-cloudflare-workers
 */
export const keepAlive: typeof node.keepAlive = (work) => {
  const timer = setInterval(() => {}, TICK_MS);
  const stop = (): void => clearInterval(timer);
  waitUntil(work.then(stop, stop));
  return work;
};

export const repeat: typeof node.repeat = (work, ms) => {
  let dueAt = Date.now() + ms;
  return {
    catchUp() {
      if (Date.now() < dueAt) return;
      dueAt = Date.now() + ms;
      work();
    },
    stop() {
      dueAt = Number.POSITIVE_INFINITY;
    },
  };
};

/**
 * Older releases of workerd let only the request that made a controller abort it. So a promise relays the abort to that
 * request.
 */
export const makeSharedController: typeof node.makeSharedController = () => {
  const controller = new AbortController();
  let relay: (reason: unknown) => void;
  void new Promise((resolve) => {
    relay = resolve;
  }).then((reason) => controller.abort(reason));
  return {
    signal: controller.signal,
    abort(reason) {
      try {
        controller.abort(reason);
      } catch {
        relay(reason);
      }
    },
  };
};
