import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { folder, node, ROOT } from "../support/command.js";

describe.each([
  ["ai-sdk", "ai", "chatStore,contextMiddleware"],
  ["langchain", "langchain", "contextMiddleware"],
  ["openai-agents", "@openai/agents", "fitModel,threadSession"],
])("threadfold/%s", (subpath, peer, exported) => {
  it.each(["await import", "require"])("loads by %s", async (load) => {
    const type = load === "require" ? "commonjs" : "module";
    const script = `console.log(Object.keys(${load}("threadfold/${subpath}")).join())`;
    expect((await node([`--input-type=${type}`, "-e", script])).stdout.trim()).toBe(exported);
  });

  it("names the package to install", async () => {
    const copy = folder();
    for (const name of ["dist", "package.json"]) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
    mkdirSync(join(copy, "node_modules"));
    for (const name of readdirSync(join(ROOT, "node_modules")).filter((name) => !peer.startsWith(name)))
      symlinkSync(join(ROOT, "node_modules", name), join(copy, "node_modules", name));
    const script = `await import("threadfold"); await import("threadfold/${subpath}").catch((e) => console.log(e.code, e.message))`;
    const { stdout } = await node(["--input-type=module", "-e", script], "", { cwd: copy });
    expect(stdout).toMatch(new RegExp(`^invalid_config .* Run: npm install ${peer}\\n$`));
  });
});
