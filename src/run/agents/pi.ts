import { builtFile } from "../../server/built-file.js";
import { type Agent, SERVER_NAME } from "./agent.js";
import type { PiRun } from "./pi-extension.js";

/** pi knows these only as its first argument, and they call no model. */
const SUBCOMMANDS = ["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"];

/** pi has no variable for a base URL, and may change provider in mid-session. So an extension sends each call here. */
export const pi: Agent = {
  title: "pi",
  prepare({ args, gateway, recall }) {
    if (SUBCOMMANDS.includes(args[0] ?? "")) return { args, env: {} };
    const run: PiRun = { url: gateway.anyUpstreamUrl, servers: recall ? { [SERVER_NAME]: recall } : {} };
    return {
      args: ["--extension", builtFile("run/agents/pi-extension.js"), ...args],
      env: { THREADFOLD_PI_RUN: JSON.stringify(run) },
    };
  },
};
