// A quick check of what the apps in .ci/apps/ try for real.
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { parse } from "acorn";
import { full } from "acorn-walk";
import { expect, it } from "vitest";
import { ROOT } from "../support/command.js";

const { exports, imports } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

const PORTABLE = [".", "./insight", "./snapshots", "./voice", "./continuation", "./ai-sdk"];
const ALLOWED = ["@pydantic/genai-prices", "stemmer", "ai"];

const choose = (targets, conditions) =>
  join(ROOT, Object.entries(targets).find(([name]) => [...conditions, "import", "default"].includes(name))[1]);

/** What the portable entries need from outside the package, each with the file that needs it. */
function findNeeds(conditions) {
  const files = new Set(PORTABLE.map((subpath) => choose(exports[subpath], conditions)));
  const needs = new Map();
  for (const file of files) {
    // It is two megabytes of words, and imports nothing.
    if (file.endsWith("o200k_base.js")) continue;
    full(parse(readFileSync(file, "utf8"), { ecmaVersion: "latest", sourceType: "module" }), (node) => {
      const name = node.source?.value ?? "";
      const [called, owner] = [node.callee?.name ?? node.callee?.property?.name, node.object?.name];
      if (name.startsWith(".")) files.add(join(dirname(file), name));
      else if (name.startsWith("#")) files.add(choose(imports[name], conditions));
      else if (name && !ALLOWED.includes(name)) needs.set(name, relative(ROOT, file));
      else if (called === "setImmediate" || called === "unref") needs.set(called, relative(ROOT, file));
      else if (owner === "process") needs.set(owner, relative(ROOT, file));
    });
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
  expect(Object.keys(findNeeds(["node"]))).toEqual(expect.arrayContaining(["node:crypto", "node:zlib", "pg", "redis"]));
});
