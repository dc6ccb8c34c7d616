import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Only to catch a command that never exits. */
const TIMEOUT_MS = 600_000;

/** Returns what the command printed, and throws if it fails. */
export const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe", timeout: TIMEOUT_MS });

/** Makes `folder` a new project that has these packages. */
export function install(folder, ...packages) {
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  run(folder, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...packages);
}
