import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export function node(args, stdin = "", options = {}) {
  return new Promise((resolve) => {
    const child = execFile(process.execPath, args, { cwd: ROOT, ...options }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(stdin);
  });
}

export const threadfold = (args, stdin) => node(["dist/cli/main.js", ...args], stdin);

const STRICT = ["--ignoreConfig", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"];

export const tsc = (args) => node(["node_modules/typescript/bin/tsc", ...STRICT, ...args]);

/** A folder that is removed when the test ends. */
export function folder() {
  const path = mkdtempSync(join(tmpdir(), "threadfold-"));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

export function file(name, content) {
  const path = join(folder(), name);
  writeFileSync(path, content);
  return path;
}

export const jsonLines = (records) => `${records.map((record) => JSON.stringify(record)).join("\n")}\n`;
