import open from "open";
import { serve } from "../server/serve.js";
import type { Memory } from "../threads/index.js";
import { printStatus, stopSignal } from "./terminal.js";

/** Shows a thread in the user's browser, until the command is stopped. `now` is the time from which ages are measured. */
export function openPage(memory: Memory, id: string, now?: number): Promise<void> {
  return serve({
    memory,
    now,
    port: 0,
    stopped: stopSignal(),
    warn: (message) => printStatus(`threadfold: ${message}`),
    onListening({ link, singleUseLink }) {
      const place = `#${new URLSearchParams({ thread: id })}`;
      printStatus(`Showing it at ${link}${place}\nPress Ctrl+C to stop.`);
      // If no browser opens, the user still has the printed link.
      open(singleUseLink + place).then(
        (browser) => browser.on("error", () => {}),
        () => {},
      );
    },
  });
}
