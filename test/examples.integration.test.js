import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { node, ROOT, tsc } from "./support/command.js";

const EXAMPLES = ["ai-sdk", "langchain", "openai-agents"].map((name) => `examples/${name}.js`);

it.each(EXAMPLES)("%s finds the answer in what was folded", async (example) => {
  expect(await node([example])).toMatchObject({ code: 0, stdout: "The fault began with deploy checkout-7f3a.\n" });
});

it("prints the digest that the manual shows", async () => {
  const { stdout } = await node(["examples/digest.js"]);
  expect(stdout).toContain("## Still open");
  expect(readFileSync(join(ROOT, "docs/compaction.md"), "utf8")).toContain(stdout);
});

it("examples/phone-call.js streams a call, and keeps only what was said before the caller cut in", async () => {
  const { code, stdout } = await node(["examples/phone-call.js"], "This is Ada, booking QX7731.\nWhen do I leave?\n");
  expect(code).toBe(0);
  expect(stdout).toMatch(/\[interrupted\][\s\S]*You said: When do I leave\? I have 3 messages[\s\S]*2 turns/);
});

it("type-checks the examples", async () => {
  expect(await tsc(["--checkJs", "--noEmit", ...EXAMPLES])).toMatchObject({ code: 0, stdout: "" });
});
