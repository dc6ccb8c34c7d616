import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { node, ROOT, tsc } from "./support/command.js";
import { outputPattern, PAGES, readBlocks, readPage, standInEnv, withoutBlocks } from "./support/manual.js";
import { modelServer } from "./support/model-server.js";

const blocksOf = (page) => readBlocks(readPage(page));

/** A program that shows no output must print nothing, or the model's reply. */
const NOTHING_OR_REPLY = /^$|Good day\./;

describe("the manual's programs", () => {
  // A guide's files work together, so guides.integration.test.js runs those.
  const programs = PAGES.filter((page) => !page.startsWith("docs/guides/")).flatMap((page) =>
    blocksOf(page)
      .filter(({ language }) => /^[jt]s$/.test(language))
      .map((block, at) => ({ ...block, name: `${page.replace(/\W/g, "-")}-${at}` })),
  );
  let place;
  let compiled;

  beforeAll(async () => {
    // Inside the package, so that they find "threadfold" and the SDKs.
    mkdirSync(join(ROOT, "build"), { recursive: true });
    place = mkdtempSync(join(ROOT, "build", "docs-"));
    const pathOf = ({ name, language }) => join(place, `${name}.${language}`);
    for (const program of programs) writeFileSync(pathOf(program), program.code);
    compiled = await tsc(programs.filter(({ language }) => language === "ts").map(pathOf));
    return () => rmSync(place, { recursive: true });
  });

  it("type-check with no cast", () => {
    expect(compiled).toMatchObject({ code: 0, stdout: "" });
    expect(programs.filter(({ language, code }) => language === "ts" && /\bas\b|\bany\b/.test(code))).toEqual([]);
  });

  it.each(programs)("run: $name", async ({ name, output }) => {
    const env = standInEnv(await modelServer(() => ({ say: "Good day." })));
    expect(await node([`${name}.js`], "", { cwd: place, env })).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(output ? outputPattern(output) : NOTHING_OR_REPLY),
    });
  });
});

it("shows only commands and flags that exist", () => {
  const offered = readPage("test/fixtures/surface.txt").split("\n");
  const shown = PAGES.flatMap(blocksOf)
    .filter(({ language }) => language === "sh")
    .flatMap(({ code }) => [...code.replace(/ #.*/g, "").matchAll(/\b(threadfold [a-z]+)([^&\n]*)/g)])
    .flatMap(([, command, rest]) => [
      `${command} is a command`,
      ...(rest.split(" -- ")[0].match(/--[\w-]+/g) ?? []).map((flag) => `${command} takes ${flag}`),
    ]);
  expect(shown).toContain("threadfold serve takes --upstream");
  expect(shown.filter((line) => !offered.includes(line))).toEqual([]);
});

it("links only to files and headings that exist, and lists every page in the README", () => {
  const proseOf = (page) => withoutBlocks(readPage(page));
  const anchorsOf = (page) =>
    [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = PAGES.flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  const isBroken = ({ target, anchor }) =>
    !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  expect(links.filter(isBroken)).toEqual([]);
  const listed = links.filter(({ page }) => page === "README.md").map(({ target }) => target);
  expect(PAGES.slice(1).filter((page) => !listed.includes(page))).toEqual([]);
});
