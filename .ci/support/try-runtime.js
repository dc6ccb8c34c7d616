import assert from "node:assert/strict";
import { run } from "./commands.js";

/** Runs the shared programs, or bundles of them, with `command`. `expected` is from `addPrograms`. */
export function tryRuntime(folder, expected, command, pathOf = (name) => `${name}.js`) {
  assert.equal(run(folder, ...command, pathOf("print-fit-jobs")).trimEnd(), expected);
  assert.equal(run(folder, ...command, pathOf("use-sqlite")), "stored\n");
}
