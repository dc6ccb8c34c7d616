import { waitUntil } from "cloudflare:workers";
import type * as node from "./background.js";

/** Any length will do. It never has to fire. */
const TICK_MS = 10_000;

/**
 * A Worker drops what a request has left running, and whoever waited for that would wait for ever. It also cancels, as
 * hung, a request that waits only for the work of another. `waitUntil` prevents the first, and a timer the second.
 * https://developers.cloudflare.com/changelog/2025-08-08-add-waituntil-cloudflare-workers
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

/** Older releases of workerd let only the request that made a controller abort it. A promise leads back into that request. */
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
