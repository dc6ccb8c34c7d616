import type { Gateway } from "../gateway.js";
import type { Variables } from "../variables.js";

/** How an agent starts `threadfold mcp`. */
export interface RecallServer {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

/** The name under which agents are given that server. */
export const SERVER_NAME = "threadfold";

export interface LaunchContext {
  /** The program, and any arguments that a package runner needs to reach the agent. */
  readonly launcher: readonly [string, ...string[]];
  /** The agent's own arguments. */
  readonly args: readonly string[];
  readonly env: Variables;
  /** The working folder's real path. */
  readonly folder: string;
  readonly gateway: Gateway;
  /** Absent when no other process can open the store. */
  readonly recall?: RecallServer;
  /** Writes a file that only this user can read, and that lasts as long as the run. Returns its path. */
  writePrivateFile(name: string, text: string): string;
  warn(message: string): void;
}

export interface Launch {
  readonly args: readonly string[];
  /** Added to the environment. */
  readonly env: Variables;
  /** The base URL that its calls are forwarded to, if there is only one. */
  readonly upstream?: URL;
}

export interface Agent {
  readonly title: string;
  /** The size at which it compacts for itself, if that is before the model's window is full. */
  readonly compactsAt?: number;
  /** Returns the arguments and variables that point the agent at the gateway. It changes none of the user's files. */
  prepare(context: LaunchContext): Launch;
}
