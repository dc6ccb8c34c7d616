// Runs a program as if the user had started it directly: it gets the terminal and the signals, and sets our exit
// status.

import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import { isatty } from "node:tty";
import spawn from "cross-spawn";
import which from "which";
import { messageOf, ThreadfoldError } from "../core/errors.js";
import { systemFault } from "../core/system-fault.js";
import { quoted } from "../core/text.js";
import type { Variables } from "./variables.js";

export interface ExitStatus {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

/** A terminal sends these to the program itself, and many agents quit on a second Ctrl+C. */
const FROM_KEYBOARD: readonly NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];
const SIGNALS: readonly NodeJS.Signals[] = [...FROM_KEYBOARD, "SIGTERM", "SIGHUP"];

export function checkCommand(command: string): void {
  if (which.sync(command, { nothrow: true })) return;
  const remedy = /[\\/]/.test(command)
    ? "Check the path, and that the file may be executed."
    : "Install it, or give its path. A shell's alias or function cannot be run.";
  throw new ThreadfoldError("not_found", `The command ${quoted(command)} was not found. ${remedy}`);
}

function hasControllingTerminal(): boolean {
  try {
    closeSync(openSync("/dev/tty", "r"));
    return true;
  } catch {
    return process.platform === "win32";
  }
}

export async function runChild(command: string, args: readonly string[], env: Variables): Promise<ExitStatus> {
  // With no terminal it gets a process group of its own, so that a signal to our whole group reaches it only once.
  const detached = !hasControllingTerminal();
  const hearsKeyboard = !detached && [0, 1, 2].some(isatty);
  const passOn = (signal: NodeJS.Signals): void => {
    if (child.pid === undefined || (hearsKeyboard && FROM_KEYBOARD.includes(signal))) return;
    try {
      process.kill(detached ? -child.pid : child.pid, signal);
    } catch {
      // It has just ended, or the system has no such signal.
    }
  };
  for (const signal of SIGNALS) process.on(signal, passOn);
  const child = spawn(command, args, { stdio: "inherit", env, detached });
  try {
    const [code, signal] = await once(child, "exit");
    return { code, signal };
  } catch (cause) {
    const fault = systemFault(cause) ?? messageOf(cause);
    const message = `${quoted(command)} could not be started (${fault}). Check that it runs by itself.`;
    throw new ThreadfoldError("invalid_input", message, { cause });
  } finally {
    for (const signal of SIGNALS) process.off(signal, passOn);
  }
}

/** A shell stops a loop only if its command died of the signal, so an exit code alone would not do. */
export function exitLike({ code, signal }: ExitStatus): void {
  process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 1);
  // On SIGUSR1, Node would start its debugger.
  if (signal && signal !== "SIGUSR1") process.once("exit", () => process.kill(process.pid, signal));
}
