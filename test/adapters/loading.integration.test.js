import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { folder, node, ROOT } from "../support/command.js";

/** A copy of the package in a project that has these versions of its peers, as empty packages, or `null` for none. */
function projectWith(versions) {
  const copy = folder();
  for (const name of ["dist", "package.json"]) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  mkdirSync(join(copy, "node_modules"));
  for (const name of readdirSync(join(ROOT, "node_modules")))
    if (!Object.keys(versions).some((peer) => peer.split("/")[0] === name))
      symlinkSync(join(ROOT, "node_modules", name), join(copy, "node_modules", name));
  for (const [name, version] of Object.entries(versions).filter(([, version]) => version)) {
    mkdirSync(join(copy, "node_modules", name), { recursive: true });
    writeFileSync(join(copy, "node_modules", name, "package.json"), JSON.stringify({ name, version, exports: {} }));
  }
  return copy;
}

/** The errors from loading `subpath` by import and by require, once the main entry has loaded. */
async function errorsIn(cwd, subpath) {
  const script = `(async () => {
    await import("threadfold");
    for (const load of [(name) => import(name), async (name) => require(name)])
      await load("threadfold/${subpath}").catch(({ code, message }) => console.log(code, message.split("\\n")[0]));
  })()`;
  return (await node(["--input-type=commonjs", "-e", script], "", { cwd })).stdout.trim().split("\n");
}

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
    const [imported, required] = await errorsIn(projectWith({ [peer]: null }), subpath);
    expect(imported).toMatch(new RegExp(`^invalid_config .* Run: npm install ${peer}$`));
    expect(required).toContain(`Cannot find package '${peer}'`);
  });
});

it.each([
  ["ai-sdk", { ai: "4.3.19" }, /with ai 4\.3\.19, .* needs ai 5\.0 to 7\.x\. Run: npm install ai@7$/],
  ["ai-sdk", { ai: "8.0.0-beta.2" }, /with ai 8\.0\.0-beta\.2, .* Upgrade threadfold, or run: npm install ai@7$/],
  ["langchain", { langchain: "1.5.9" }, /with langchain 1\.5\.9, .* needs langchain 1\.6 to 1\.x and /],
  [
    "langchain",
    { langchain: null, "@langchain/core": "0.3.80" },
    /0\.3\.80, .* install langchain@1 @langchain\/core@1$/,
  ],
  ["openai-agents", { "@openai/agents": "0.3.0" }, /with @openai\/agents 0\.3\.0, .* needs @openai\/agents 0\.20 to/],
])("threadfold/%s says that it cannot work with %j", async (subpath, versions, message) => {
  const [imported, required] = await errorsIn(projectWith(versions), subpath);
  expect(imported).toMatch(/^invalid_config /);
  expect(imported).toMatch(message);
  expect(required).toBe(imported);
});

it.each(["5.0.0-beta.1", "7.9.0-canary.4", "0.0.0-1a2b3c"])("goes on to load ai %s", async (ai) => {
  const [imported] = await errorsIn(projectWith({ ai }), "ai-sdk");
  expect(imported).toContain("needs the package ai, which did not load");
});

it("takes a memory and its threads from another copy of the package, as Next.js makes", async () => {
  const script = `
    import { openMemory } from "${pathToFileURL(join(projectWith({}), "dist/index.js"))}";
    import { chatStore } from "threadfold/ai-sdk";
    import { inspect } from "threadfold/insight";
    const memory = await openMemory();
    await chatStore(memory).save("c", [{ id: "u", role: "user", parts: [{ type: "text", text: "Hi." }] }]);
    await inspect(await memory.openThread("c", { budget: 1000 }));
    const shared = Object.getOwnPropertySymbols(globalThis).map(({ description }) => description);
    console.log(JSON.stringify([(await chatStore(memory).load("c"))[0].id, shared]));`;
  const { stdout, stderr } = await node(["--input-type=module", "-e", script]);
  expect(stderr).toBe("");
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(JSON.parse(stdout)).toEqual(["u", expect.arrayContaining([`threadfold@${version}/memories`])]);
});

it("keeps long numbers, and erases from the files, in a thread that another copy imported", async () => {
  const place = folder();
  const script = `
    import { readdirSync, readFileSync } from "node:fs";
    import { openMemory } from "${pathToFileURL(join(projectWith({}), "dist/index.js"))}";
    import { createSnapshot, exportSnapshot, importSnapshot } from "threadfold/snapshots";
    const place = ${JSON.stringify(place)};
    const first = await (await openMemory()).createThread({ budget: 1000, format: "anthropic" });
    const call = { id: "a", type: "function", function: { name: "find", arguments: '{"id":98765432109876543210}' } };
    const asked = [{ role: "user", content: "My code is walrus-4417." }, { role: "assistant", tool_calls: [call] }];
    await first.append([...asked, { role: "tool", tool_call_id: "a", content: "Found." }], { format: "openai-chat" });
    const source = await (await openMemory()).createThread({ budget: 1000, format: "anthropic" });
    await source.append((await first.context()).request.messages);
    const document = await exportSnapshot(source, (await createSnapshot(source)).id);
    const thread = await importSnapshot(await openMemory("sqlite:" + place + "/threads.db"), document);
    const { id } = (await thread.context()).request.messages[1].content[0].input;
    await thread.erase({ text: "walrus-4417" });
    const leaks = readdirSync(place).filter((name) => readFileSync(place + "/" + name).includes("walrus-4417"));
    console.log(JSON.stringify({ digits: id.text, leaks }));`;
  const { stdout, stderr } = await node(["--no-warnings", "--input-type=module", "-e", script]);
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({ digits: "98765432109876543210", leaks: [] });
});
