// What each adapter adds to fitting the same history, call by call, with a model that answers at once.
import { AIMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { contextMiddleware as aiSdk } from "../dist/adapters/ai-sdk/index.js";
import { contextMiddleware as langchain } from "../dist/adapters/langchain/index.js";
import { fitModel } from "../dist/adapters/openai-agents/index.js";
import { fit, openMemory } from "../dist/index.js";
import { median, report, time } from "./measure.js";
import { conversation } from "./workload.js";

const budget = 32_000;
const RUNS = 5;
const history = conversation(1000).slice(1);
const memory = await openMemory();

/** Makes a function that writes a history in one framework's terms. */
const spelling = (user, call, result) => (messages) =>
  messages.map(({ role, content, tool_calls: [{ id, function: called } = {}] = [], tool_call_id }) =>
    role === "user" ? user(content) : id ? call(id, called.name, called.arguments) : result(tool_call_id, content),
  );
const asPrompt = spelling(
  (text) => ({ role: "user", content: [{ type: "text", text }] }),
  (toolCallId, toolName, input) => ({
    role: "assistant",
    content: [{ type: "tool-call", toolCallId, toolName, input: JSON.parse(input) }],
  }),
  (toolCallId, value) => ({
    role: "tool",
    content: [{ type: "tool-result", toolCallId, toolName: "", output: { type: "text", value } }],
  }),
);
const asLangChain = spelling(
  (text) => new HumanMessage(text),
  (id, name, input) => new AIMessage({ content: "", tool_calls: [{ id, name, args: JSON.parse(input) }] }),
  (tool_call_id, content) => new ToolMessage({ tool_call_id, content }),
);
const asItems = spelling(
  (content) => ({ role: "user", content }),
  (callId, name, input) => ({ type: "function_call", callId, name, arguments: input }),
  (callId, text) => ({ type: "function_call_result", callId, output: { type: "text", text } }),
);
const asResponses = spelling(
  (content) => ({ role: "user", content }),
  (call_id, name, input) => ({ type: "function_call", call_id, name, arguments: input }),
  (call_id, output) => ({ type: "function_call_output", call_id, output }),
);

// Each of these takes a thread, or none, and returns the function that is called with each history.
const plainPrompt = (thread) => (messages) => {
  const body = { model: "gpt-5", messages, allowSystemInMessages: true };
  return thread ? thread.fit(body) : fit(body, { budget });
};
const plainResponses = (thread) => (input) => thread.fit({ input });

function throughAiSdk(thread) {
  const answer = { content: [], usage: { inputTokens: {}, outputTokens: {} } };
  const model = { modelId: "gpt-5", doGenerate: async () => answer };
  const { wrapGenerate } = aiSdk({ budget, thread });
  return (prompt) => wrapGenerate({ model, params: { prompt } });
}

function throughLangChain(thread) {
  const answer = new AIMessage({ content: "", tool_calls: [{ id: "next", name: "run", args: {} }] });
  const { wrapModelCall } = langchain({ budget, memory: thread && memory });
  const runtime = { configurable: { thread_id: thread?.id } };
  const request = { model: { model: "gpt-5" }, systemMessage: new SystemMessage(""), tools: [], runtime };
  return (messages) => wrapModelCall({ ...request, messages }, () => answer);
}

function throughAgents(thread) {
  const model = fitModel({ getResponse: async () => ({ usage: {} }) }, thread);
  return (input) => model.getResponse({ input, tools: [], handoffs: [], outputType: "text", modelSettings: {} });
}

let histories = 0;
async function replay([spell, start], isStored) {
  const messages = spell([{ role: "user", content: `History ${histories++}.` }, ...history]);
  const thread = isStored ? await memory.createThread({ budget }) : undefined;
  const call = start(thread);
  const ms = await time(async () => {
    for (const [at, { role }] of history.entries()) if (role === "assistant") await call(messages.slice(0, at + 1));
  });
  if (thread) await memory.delete({ thread: thread.id });
  return ms;
}

for (const [name, adapted, plain, isStored] of [
  ["AI SDK", [asPrompt, throughAiSdk], [asPrompt, plainPrompt], false],
  ["LangChain", [asLangChain, throughLangChain], [asPrompt, plainPrompt], false],
  ["AI SDK", [asPrompt, throughAiSdk], [asPrompt, plainPrompt], true],
  ["LangChain", [asLangChain, throughLangChain], [asPrompt, plainPrompt], true],
  ["Agents SDK", [asItems, throughAgents], [asResponses, plainResponses], true],
]) {
  const runs = [];
  for (let run = 0; run <= RUNS; run++) runs.push([await replay(adapted, isStored), await replay(plain, isStored)]);
  const [ms, plainMs] = [0, 1].map((side) => median(runs.slice(1).map((run) => run[side])));
  const detail = `${ms.toFixed(0)} ms against ${plainMs.toFixed(0)}`;
  report(`${name}, times ${isStored ? "thread.fit" : "fit"}`, ms / plainMs, 1.5, detail);
}
await memory.close();
