import { execFileSync } from "node:child_process";
import { median, report } from "../measure.js";
import { QUIET_ENV } from "./child.js";

const RUNS = 11;

/** Each is imported by name: threadfold from its own package's folder, and `ai` from the one that pins it. */
const PACKAGES = [
  { name: "threadfold", cwd: new URL("../../", import.meta.url) },
  { name: "ai", cwd: new URL("../", import.meta.url) },
];

function timeImport({ name, cwd }) {
  const source = `const at = performance.now(); await import("${name}"); console.log(String(performance.now() - at));`;
  return Number(execFileSync(process.execPath, ["--input-type=module", "--eval", source], { cwd, env: QUIET_ENV }));
}

export function compareImports() {
  const runs = Array.from({ length: RUNS }, () => PACKAGES.map(timeImport));
  const [ours, theirs] = PACKAGES.map((_, at) => median(runs.map((times) => times[at])));
  report('import "threadfold", median ms', ours, Number(theirs.toFixed(1)), 'the target is import "ai"');
}
