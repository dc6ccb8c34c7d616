// A quick check of what the apps in .ci/apps/ try for real.
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "../support/command.js";

const { exports, imports } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

const PORTABLE = [".", "./insight", "./snapshots", "./voice", "./continuation", "./ai-sdk"];
const ALLOWED = ["@pydantic/genai-prices", "stemmer", "ai"];
const NODE_GLOBALS = /\bsetImmediate\(|\.unref\(|(?<!-)\bprocess\.\w|\.toString\("base64url"\)/;

const choose = (targets, conditions) =>
  join(ROOT, Object.entries(targets).find(([name]) => [...conditions, "import", "default"].includes(name))[1]);

/** What the portable entries need from outside the package, each with the file that needs it. */
function findNeeds(conditions) {
  const files = new Set(PORTABLE.map((subpath) => choose(exports[subpath], conditions)));
  const needs = new Map();
  for (const file of files) {
    const code = readFileSync(file, "utf8");
    for (const [, name] of code.matchAll(
      /(?:^import |^(?:import|export) .* from |\bimport\()"([^"]+)"(?=;$|\)(?!\.[A-Z]))/gm,
    )) {
      if (name.startsWith(".")) files.add(join(dirname(file), name));
      else if (name.startsWith("#")) files.add(choose(imports[name], conditions));
      else if (!ALLOWED.includes(name)) needs.set(name, relative(ROOT, file));
    }
    for (const [, source] of code.matchAll(/^\/\/ (src\/\S+\.ts)$/gm)) {
      const withoutTsDoc = readFileSync(join(ROOT, source), "utf8").replace(/^ +\* .*/gm, "");
      const [use] = NODE_GLOBALS.exec(withoutTsDoc) ?? [];
      if (use) needs.set(use, source);
    }
  }
  return Object.fromEntries(needs);
}

it.each([["browser"], ["worker"], ["edge-light"]])("needs nothing of Node's under the condition %s", (condition) => {
  expect(findNeeds([condition])).toEqual({});
});

it("needs only waitUntil in workerd, even where a bundler also sets the condition node", () => {
  expect(Object.keys(findNeeds(["node", "workerd"]))).toEqual(["cloudflare:workers"]);
});

it("uses Node's own crypto, and the drivers, on Node", () => {
  expect(Object.keys(findNeeds(["node"]))).toEqual(
    expect.arrayContaining(["node:crypto", "node:zlib", "setImmediate(", "pg", "redis"]),
  );
});
