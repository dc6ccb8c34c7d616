import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Creates an empty folder, which is removed when the process exits, even after an error. */
export function scratchFolder() {
  const path = mkdtempSync(join(tmpdir(), "threadfold-"));
  process.once("exit", () => rmSync(path, { recursive: true, force: true }));
  return path;
}
