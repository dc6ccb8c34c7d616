import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { node, ROOT, tsc } from "./support/command.js";
import { modelServer } from "./support/model-server.js";

const PAGES = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].concat(
  readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
);
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const BLOCK = /^```(\w+)\n(.*?)^```/gms;
const blocksOf = (page) => [...read(page).matchAll(BLOCK)].map(([, language, code]) => ({ language, code }));

const REPLY = /Good day\./;

/** What each program of a page prints, in order. */
const OUTPUTS = {
  "README.md": [/^\d+ → \d+ tokens\n.*QX7731/s, REPLY],
  "docs/branches.md": [/^Teal\.\n$/],
  "docs/counting.md": [/total: [1-9]/],
  "docs/discussions.md": [/^3 <discussion_history .*turn 2 of 5/],
  "docs/erasure.md": [/^Log in with \[erased\], and check my order\.\n\[erased\]\n$/],
  "docs/fit.md": [REPLY, /^true .*the disk is full/s, /^$/],
  "docs/formats.md": [/^Be brief\.\n$/, /^bedrock-converse\n$/],
  "docs/frameworks.md": [REPLY, REPLY, REPLY],
  "docs/insight.md": [/^folded because the history took .* good\n$/s, /^gpt-5 500\n$/],
  "docs/meaning.md": [/^#1 Our puppy/],
  "docs/platforms.md": [/^$/],
  "docs/recall.md": [
    /^<recalled_history>\n.*\n#2 assistant: … It leaves from pier 14, behind the fish market\.\n</,
    /\nIn the thread "monday", #1 user on 2026-04-06: I am allergic to peanuts\.\n/,
  ],
  "docs/search.md": [/^The refund id is RF-7731\.\nsupport-42\n$/],
  "docs/snapshots.md": [/^Teal\.\n1 2\n$/],
  "docs/summaries.md": [/^7 - Days 1 to 7/],
  "docs/threads.md": [/order 7731/, /^undefined\n.*threads: 0/, REPLY],
  "docs/voice.md": [
    /^It leaves at nine 2\n$/,
    /^Today is Friday\.\n\n<pinned_facts>\n- The caller is Ada.*\n<\/pinned_facts>\n$/,
    REPLY,
  ],
};

describe("the manual's programs", () => {
  const programs = PAGES.flatMap((page) =>
    blocksOf(page)
      .filter(({ language }) => /^[jt]s$/.test(language))
      .map((block, at) => ({ ...block, page, at, name: `${page.replace(/\W/g, "-")}-${at}` })),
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

  it.each(programs)("run: $name", async ({ page, at, name }) => {
    const { origin, baseURL } = await modelServer(() => ({ say: "Good day." }));
    const env = {
      ...process.env,
      OPENAI_BASE_URL: baseURL,
      OPENAI_API_KEY: "test",
      OPENAI_AGENTS_DISABLE_TRACING: "1",
      ANTHROPIC_BASE_URL: origin,
      ANTHROPIC_API_KEY: "test",
    };
    expect(await node([`${name}.js`], "", { cwd: place, env })).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(OUTPUTS[page][at]),
    });
  });
});

it("shows only commands and flags that exist", () => {
  const offered = read("test/fixtures/surface.txt").split("\n");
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
  const proseOf = (page) => read(page).replace(BLOCK, "");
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
