import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { beforeAll, describe, expect, it } from "vitest";
import { folder, node, ROOT, tsc } from "./support/command.js";
import { outputPattern, readBlocks, readPage, standInEnv } from "./support/manual.js";
import { listen, modelServer } from "./support/model-server.js";
import { readPublicApi } from "./support/public-api.js";

/** Each `@example` in a file, named for the declaration that follows its comment. */
function readExamples(path) {
  const comments = [...readPage(join("src", path)).matchAll(/\/\*\*(.*?)\*\/(?=\s*([\w ]*))/gs)];
  return comments
    .flatMap(([, comment, declaration]) => {
      const [, ...examples] = comment.replace(/^ *\* ?/gm, "").split("@example");
      return examples.map((markdown) => ({
        ...readBlocks(markdown)[0],
        declared: declaration.trim().split(" ").at(-1),
      }));
    })
    .map((example, at) => ({ ...example, name: `${path.replace(/\W/g, "-")}-${at}-${example.declared}` }));
}

/** Adds an embeddings route to the stand-in model's server. */
const serveWithEmbeddings = (handle) =>
  listen(async (request, response) => {
    if (!request.url.endsWith("/embeddings")) return handle(request, response);
    const { input } = await json(request);
    response.end(JSON.stringify({ data: input.map((text) => ({ embedding: [text.length, 1] })) }));
  });

describe("the examples in doc comments", () => {
  const examples = readdirSync(join(ROOT, "src"), { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .flatMap(readExamples);
  let programs;
  let compiled;

  beforeAll(async () => {
    // The folder is in the package, so that "threadfold" resolves to the build.
    mkdirSync(join(ROOT, "build"), { recursive: true });
    programs = mkdtempSync(join(ROOT, "build", "examples-"));
    for (const { name, code = "" } of examples) writeFileSync(join(programs, `${name}.ts`), code);
    const files = readdirSync(programs).map((name) => join(programs, name));
    compiled = await tsc(["--noUncheckedIndexedAccess", ...files]);
    return () => rmSync(programs, { recursive: true });
  });

  it("are TypeScript programs that import threadfold, need no cast, and show what they print", () => {
    const isWhole = ({ language, code, output }) =>
      language === "ts" && code.includes('from "threadfold') && !/\b(as|any)\b/.test(code) && output;
    expect(examples.filter((example) => !isWhole(example)).map(({ name }) => name)).toEqual([]);
  });

  it("type-check", () => {
    expect(compiled).toMatchObject({ code: 0, stdout: "" });
  });

  const sourceFolders = [...new Set(examples.map(({ name }) => name.split("-")[0]))];

  it.each(sourceFolders)("print what they show, in src/%s", { timeout: 300_000 }, async (sourceFolder) => {
    const env = standInEnv(await modelServer(() => ({ say: "Good day." }), { serve: serveWithEmbeddings }));
    const waiting = examples.filter(({ name }) => name.startsWith(`${sourceFolder}-`)).values();
    const runWaiting = async () => {
      for (const { name, output } of waiting) {
        const { code, stdout, stderr } = await node([join(programs, `${name}.js`)], "", { cwd: folder(), env });
        expect.soft(code, `${name}\n${stderr}`).toBe(0);
        expect.soft(stdout, name).toMatch(outputPattern(output));
      }
    };
    // Most of the time goes into starting Node, so each core takes examples from the one list.
    await Promise.all(Array.from({ length: availableParallelism() }, runWaiting));
  });
});

describe("the built declarations", () => {
  let subpaths;
  const listAll = (key) => subpaths.flatMap((subpath) => subpath[key]);

  beforeAll(() => {
    subpaths = readPublicApi();
  });

  it("have a description and an example for every function, method and overload", () => {
    const functions = listAll("functions");
    expect(functions.map(({ name }) => name)).toEqual(
      expect.arrayContaining(["threadfold fit", "threadfold ThreadfoldError", "Thread.append", "Values.get"]),
    );
    const isDocumented = ({ comment }) => /^\/\*\*\s+\* \w.*@example/s.test(comment);
    expect(functions.filter((one) => !isDocumented(one)).map(({ name }) => name)).toEqual([]);
  });

  it("have a comment on every option and result field", () => {
    const fields = listAll("fields");
    expect(fields.map(({ name }) => name)).toContain("FitOptions.budget");
    expect(fields.filter(({ comment }) => !comment).map(({ name }) => name)).toEqual([]);
  });

  it("export every type that they name, from the same subpath or from the root", () => {
    const root = subpaths.find(({ subpath }) => subpath === "threadfold");
    expect(listAll("namedTypes")).toContain("RecalledFile");
    const missing = subpaths.flatMap(({ subpath, exports, namedTypes }) =>
      namedTypes.filter((name) => ![...exports, ...root.exports].includes(name)).map((name) => `${subpath} ${name}`),
    );
    expect(missing).toEqual([]);
  });
});
