import type { SingleBar } from "cli-progress";
import { printStatus } from "./terminal.js";

export interface Progress {
  set(done: number, label?: string): void;
  add(count: number): void;
  /** Prints a line on stderr, above the bar. */
  printStatus(text: string): void;
  stop(): void;
}

/** Shows a progress bar on stderr, if stderr is a terminal. */
export async function startProgress(verb: string, total: number): Promise<Progress> {
  const options = { format: `${verb} {bar} {percentage}%{label}`, clearOnComplete: true, linewrap: null };
  const bar: SingleBar | undefined =
    process.stderr.isTTY && total > 0 ? new (await import("cli-progress")).SingleBar(options) : undefined;
  let [done, label] = [0, ""];
  bar?.start(total, done, { label });
  return {
    set(value, text) {
      [done, label] = [Math.min(value, total), text === undefined ? label : `  ${text}`];
      bar?.update(done, { label });
    },
    add(count) {
      done = Math.min(done + count, total);
      bar?.update(done);
    },
    printStatus(text) {
      bar?.stop();
      printStatus(text);
      bar?.start(total, done, { label });
    },
    stop: () => bar?.stop(),
  };
}
