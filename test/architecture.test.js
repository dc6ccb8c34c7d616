import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "./support/command.js";

const read = (...path) => readFileSync(join(ROOT, ...path), "utf8");

/** Each folder's row in the manual's table, so that the rule is the one that is written down. */
const ROWS = new Map(
  read("docs/architecture.md")
    .match(/^\| `[^|]*\/` +\|/gm)
    .flatMap((cell, row) => cell.match(/\w+/g).map((folder) => [folder, row])),
);

const FILES = readdirSync(join(ROOT, "src"), { recursive: true }).filter(
  (path) => path.includes(sep) && path.endsWith(".ts"),
);
const TESTS = readdirSync(join(ROOT, "test"), { recursive: true }).filter((path) => path.endsWith(".test.js"));
const folderOf = (path) => path.split(sep)[0];
const IMPORTS = FILES.flatMap((from) =>
  [...read("src", from).matchAll(/(?:from |import\(?\s*)"(\.[^"]*)\.js"/g)].map(([, to]) => [
    from,
    join(dirname(from), `${to}.ts`),
  ]),
);

it("lists every folder of the source in the manual", () => {
  expect([...ROWS.keys()].sort()).toEqual([...new Set(FILES.map(folderOf))].sort());
});

it.each(["docs/architecture.md", "docs/internals.md", "CONTRIBUTING.md"])("%s names only paths that exist", (page) => {
  const paths = read(page).match(/(?<=`)[\w.-]+\/[\w./-]+(?=`)/g);
  const exists = (path) => ["", "src"].some((base) => existsSync(join(ROOT, base, path)));
  expect(paths.filter((path) => !path.startsWith("dist/") && !exists(path))).toEqual([]);
});

it("names each folder of tests for a folder of the source", () => {
  const folders = new Set(TESTS.filter((path) => path.includes(sep)).map(folderOf));
  expect([...folders].filter((folder) => !FILES.map(folderOf).includes(folder))).toEqual([]);
});

it("names a test *.integration.test.js if it imports a way to run the build, a server or a browser", () => {
  const needsMore = /^import [^;]*(?:\bthreadfold\b|\btsc\b|\/dist\/|[/-]serv(?:ers?|ing)\.js|playwright)/m;
  const named = TESTS.filter((path) => path.endsWith(".integration.test.js") || path === "docs.test.js");
  expect(TESTS.filter((path) => !named.includes(path) && needsMore.test(read("test", path)))).toEqual([]);
});

it("imports only from folders further down that list", () => {
  const imports = IMPORTS.filter(([from, to]) => folderOf(from) !== folderOf(to));
  expect(imports.length).toBeGreaterThan(0);
  expect(imports.filter(([from, to]) => !(ROWS.get(folderOf(from)) < ROWS.get(folderOf(to))))).toEqual([]);
});

it("has no import cycle, not even of types", () => {
  const done = new Set();
  const findCycle = (path) => {
    const file = path.at(-1);
    if (path.indexOf(file) < path.length - 1) return path.slice(path.indexOf(file));
    if (done.has(file)) return undefined;
    for (const [from, to] of IMPORTS) {
      const cycle = from === file && findCycle([...path, to]);
      if (cycle) return cycle;
    }
    done.add(file);
    return undefined;
  };
  expect(IMPORTS.filter(([, to]) => !FILES.includes(to))).toEqual([]);
  expect(FILES.map((file) => findCycle([file])).find(Boolean)).toBeUndefined();
});

it("lets the features above threads reach them only through their interfaces", () => {
  const interfaces = [join("threads", "index.ts"), join("threads", "internal.ts"), join("log", "index.ts")];
  const reaching = IMPORTS.filter(
    ([from, to]) => ROWS.get(folderOf(from)) < ROWS.get("threads") && ["threads", "log"].includes(folderOf(to)),
  );
  expect(reaching.length).toBeGreaterThan(0);
  expect(reaching.filter(([, to]) => !interfaces.includes(to))).toEqual([]);
  const hasStatic = (file) => folderOf(file) === "threads" && /^ +static /m.test(read("src", file));
  expect(FILES.filter(hasStatic)).toEqual([]);
});
