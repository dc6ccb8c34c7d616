import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export function node(args, stdin = "") {
  return new Promise((resolve) => {
    const child = execFile(process.execPath, args, { cwd: ROOT }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(stdin);
  });
}

export const threadfold = (args, stdin) => node(["dist/cli/main.js", ...args], stdin);

/** A file that is removed when the test ends. */
export function file(name, content) {
  const folder = mkdtempSync(join(tmpdir(), "threadfold-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

export const jsonLines = (records) => `${records.map((record) => JSON.stringify(record)).join("\n")}\n`;
