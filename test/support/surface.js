// Finds what the built package offers, a line for each name, by asking it as a user would.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { ROOT, threadfold } from "./command.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const ENTRIES = Object.entries(JSON.parse(read("package.json")).exports)
  .filter(([, { types }]) => types)
  .map(([subpath, targets]) => ({ name: subpath.replace(".", "threadfold"), ...targets }));

const load = (name) => {
  const entry = ENTRIES.find((one) => one.name === name);
  return import(join(ROOT, entry.import ?? entry.default));
};

export async function exportLines() {
  const lines = [];
  for (const { name, types } of ENTRIES) {
    const values = Object.keys(await load(name));
    const declared = [...read(types).matchAll(/^export (?:type )?\{(.*)\}/gm)].flatMap(([, names]) =>
      names.split(",").map((one) => one.replace("type ", "").trim()),
    );
    lines.push(...values.map((one) => `${name} exports ${one}`));
    lines.push(...declared.filter((one) => one && !values.includes(one)).map((one) => `${name} exports type ${one}`));
  }
  const codes = /type ErrorCode = (.*);/.exec(read("dist/core/errors.d.ts"))[1].match(/\w+/g);
  return [...lines, ...codes.map((code) => `ThreadfoldError has the code ${code}`)];
}

function membersOf(object) {
  const prototype = Object.getPrototypeOf(object);
  const inherited = prototype === Object.prototype ? [] : Object.getOwnPropertyNames(prototype);
  return [...Object.keys(object), ...inherited].filter((name) => name !== "constructor");
}

/** An option that is not known is refused with a list of those that are. */
async function optionsOf(call) {
  const error = await (async () => call({ "?": 1 }))().catch((thrown) => thrown);
  return /Known options: (.*)\.$/.exec(error?.message)?.[1].split(", ") ?? [];
}

export async function libraryLines() {
  const all = Object.assign({}, ...(await Promise.all(ENTRIES.map(({ name }) => load(name)))));
  const [aiSdk, langchain] = await Promise.all(["threadfold/ai-sdk", "threadfold/langchain"].map(load));
  const memory = await all.openMemory();
  onTestFinished(() => memory.close());
  const said = [{ role: "user", content: "Hello." }];
  const thread = await memory.createThread({ budget: 1000 });
  await thread.append(said);
  const call = await all.startCall();
  const discussion = await all.startDiscussion(memory, { tool: "chat" });

  const objects = {
    Memory: memory,
    Thread: thread,
    Values: memory.values(),
    RecallTool: all.recallTool(thread),
    Call: call,
    ChatStore: all.chatStore(memory),
  };
  const calls = {
    fit: (options) => all.fit(said, options),
    policy: (policy) => all.fit(said, { policy }),
    countTokens: (options) => all.countTokens(said, options),
    clip: (options) => all.clip("", options),
    httpSummarizer: all.httpSummarizer,
    openMemory: (options) => all.openMemory("memory:", options),
    summary: (summary) => all.openMemory("memory:", { summary }),
    ...Object.fromEntries([
      ...["createThread", "listThreads", "delete"].map((name) => [`Memory.${name}`, (one) => memory[name](one)]),
      ...["context", "messages", "compact", "update"].map((name) => [`Thread.${name}`, (one) => thread[name](one)]),
      ...Object.entries({ append: said, search: "hello", recall: "#1", rewind: 1 }).map(([name, first]) => [
        `Thread.${name}`,
        (options) => thread[name](first, options),
      ]),
      ...["overview", "forecast", "assessQuality", "cleanUp", "createSnapshot"].map((name) => [
        name,
        (options) => all[name](thread, options),
      ]),
    ]),
    trackMetric: (options) => all.trackMetric(thread, "score", 1, options),
    metricTrend: (options) => all.metricTrend(thread, "score", options),
    importSnapshot: (options) => all.importSnapshot(memory, "", options),
    startCall: all.startCall,
    "Call.interrupt": (options) => call.interrupt(options),
    startDiscussion: (options) => all.startDiscussion(memory, options),
    names: (names) => all.startDiscussion(memory, { tool: "chat", names }),
    Turn: (turn) => all.addTurn(memory, discussion, turn),
    addTurn: (options) => all.addTurn(memory, discussion, [], options),
    renderHistory: (options) => all.renderHistory(memory, discussion, options),
    chatStore: (options) => all.chatStore(memory, options),
    "ai-sdk contextMiddleware": aiSdk.contextMiddleware,
    "langchain contextMiddleware": langchain.contextMiddleware,
  };
  const lines = Object.entries(objects).flatMap(([name, one]) => membersOf(one).map((key) => `${name} has ${key}`));
  for (const [name, one] of Object.entries(calls))
    lines.push(...(await optionsOf(one)).map((option) => `${name} takes ${option}`));
  const { name, parameters } = objects.RecallTool;
  return [...lines, ...Object.keys(parameters.properties).map((field) => `The tool ${name} takes ${field}`)];
}

export async function commandLines(path = []) {
  const { stdout } = await threadfold([...path, "--help"]);
  const [name, own] = [["threadfold", ...path].join(" "), stdout.replace(/^Global Options:\n( .*\n)*/m, "")];
  const commands = own
    .split(/^(?:Files|Commands):$/m)
    .slice(1)
    .join("");
  const lines = [
    ...(path.length > 0 ? [`${name} is a command`] : []),
    ...(own.match(/(?<=^ {2}(?:-\w, )?)--(?!help)[\w-]+/gm) ?? []).map((flag) => `${name} takes ${flag}`),
    ...[...new Set(own.match(/THREADFOLD_\w+/g))].map((variable) => `${name} reads ${variable}`),
  ];
  const inner = (commands.match(/(?<=^ {2})(?!help)[a-z]+/gm) ?? []).map((one) => commandLines([...path, one]));
  return lines.concat(...(await Promise.all(inner)));
}

export async function mcpLines(modelUrl) {
  const args = [
    join(ROOT, "dist/cli/main.js"),
    "mcp",
    "--store",
    "memory:",
    "--model-url",
    modelUrl,
    "--model",
    "gpt-5",
  ];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  onTestFinished(() => client.close());
  return (await client.listTools()).tools.flatMap(({ name, inputSchema, outputSchema }) => [
    ...Object.keys(inputSchema.properties).map((field) => `MCP ${name} takes ${field}`),
    ...Object.keys(outputSchema?.properties ?? {}).map((field) => `MCP ${name} gives ${field}`),
  ]);
}
