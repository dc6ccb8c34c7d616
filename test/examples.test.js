import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { node, ROOT } from "./support/command.js";
import { modelServer } from "./support/model-server.js";

const EXAMPLES = ["ai-sdk", "langchain", "openai-agents"].map((name) => `examples/${name}.js`);
const TSC = [
  "node_modules/typescript/bin/tsc",
  "--ignoreConfig",
  "--strict",
  "--skipLibCheck",
  "--module",
  "nodenext",
  "--types",
  "node",
];

it.each(EXAMPLES)("%s finds the answer in what was folded", async (example) => {
  expect(await node([example])).toMatchObject({ code: 0, stdout: "The fault began with deploy checkout-7f3a.\n" });
});

it("type-checks the examples", async () => {
  expect(await node([...TSC, "--checkJs", "--noEmit", ...EXAMPLES])).toMatchObject({ code: 0, stdout: "" });
});

it("type-checks the manual's code with no cast, and runs it", async () => {
  // Inside the package, so that it finds "threadfold" and the frameworks.
  mkdirSync(join(ROOT, "build"), { recursive: true });
  const place = mkdtempSync(join(ROOT, "build", "docs-"));
  onTestFinished(() => rmSync(place, { recursive: true }));
  const blocks = [...readFileSync(join(ROOT, "docs/frameworks.md"), "utf8").matchAll(/```ts\n(.*?)```/gs)];
  const files = blocks.map(([, code], at) => {
    expect(code).not.toMatch(/\bas\b|\bany\b/);
    writeFileSync(join(place, `${at}.ts`), code);
    return join(place, `${at}.ts`);
  });
  expect(files).toHaveLength(3);
  expect(await node([...TSC, ...files])).toMatchObject({ code: 0, stdout: "" });

  const { baseURL } = await modelServer(() => ({ say: "Good day." }));
  const env = { ...process.env, OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: "test", OPENAI_AGENTS_DISABLE_TRACING: "1" };
  for (const file of files)
    expect(await node([file.replace(/ts$/, "js")], "", { env })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Good day."),
    });
});
