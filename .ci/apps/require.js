import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { install, run } from "../support/commands.js";
import { addPrograms } from "../support/samples.js";
import { tryRuntime } from "../support/try-runtime.js";

const PROGRAMS = ["fit-jobs", "print-fit-jobs", "samples", "sqlite-thread", "use-sqlite"];
const SUBPATHS = { insight: "forecast", snapshots: "createSnapshot", voice: "startCall" };

const toCommonJs = (code) =>
  code
    .replace(
      /^import (.*) from "(.*?)(\.js)?";$/gm,
      (_, names, from, js) => `const ${names} = require("${from}${js ? ".cjs" : ""}");`,
    )
    .replace(/^export const /m, "exports.")
    .replace(/^export (?=async function (\w+))/m, "exports.$1 = ");

export default function commonJs({ tarball, folder }) {
  install(folder, tarball);
  const expected = addPrograms(folder);
  for (const name of PROGRAMS)
    writeFileSync(join(folder, `${name}.cjs`), toCommonJs(readFileSync(join(folder, `${name}.js`), "utf8")));
  tryRuntime(folder, expected, [process.execPath], (name) => `${name}.cjs`);
  for (const [subpath, name] of Object.entries(SUBPATHS))
    assert.equal(
      run(folder, process.execPath, "--print", `typeof require("threadfold/${subpath}").${name}`),
      "function\n",
    );
  return "With require, fit gives what it does with import, and a thread works on SQLite.";
}
