// Each framework's own agent loop, through its own OpenAI package. `run` gives the last text, and the tool outputs that
// the framework kept.
import { createOpenAI } from "@ai-sdk/openai";
import { tool as langchainTool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import { Agent, tool as agentsTool, OpenAIProvider, Runner } from "@openai/agents";
import { generateText, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { createAgent } from "langchain";
import { z } from "zod";
import { contextMiddleware as aiSdkMiddleware } from "../../src/adapters/ai-sdk/index.ts";
import { contextMiddleware as langchainMiddleware } from "../../src/adapters/langchain/index.ts";
import { fitModel, threadSession } from "../../src/adapters/openai-agents/index.ts";
import { AI_MAJOR } from "./ai-model.js";
import { readPage, TASK } from "./long-task.js";

const PAGE = { name: "read_page", description: "Reads one page.", schema: z.object({ page: z.number() }) };
const INSTRUCTIONS = "Be thorough.";

export function aiSdkModel({ baseURL }, middleware, api = "chat") {
  return wrapLanguageModel({ model: createOpenAI({ baseURL, apiKey: "test" })[api]("gpt-4.1"), middleware });
}

export const aiSdkTools = { read_page: tool({ ...PAGE, inputSchema: PAGE.schema, execute: readPage }) };

async function aiSdk({ server, api, streams, budget, memory, onText }) {
  const middleware = aiSdkMiddleware({ budget, memory, thread: memory && "run" });
  let failure;
  const result = await (streams ? streamText : generateText)({
    model: aiSdkModel(server, middleware, api),
    [AI_MAJOR < 7 ? "system" : "instructions"]: INSTRUCTIONS,
    prompt: TASK,
    tools: { ...aiSdkTools, ...middleware.tools },
    stopWhen: stepCountIs(200),
    providerOptions: { openai: { store: false } },
    onError: ({ error }) => {
      failure = error;
    },
  });
  if (streams) for await (const text of result.textStream) onText?.(text);
  if (failure) throw failure;
  const messages = await (result.responseMessages ?? (await result.response).messages);
  const results = messages.filter(({ role }) => role === "tool");
  return { text: await result.text, outputs: results.map(({ content }) => content[0].output.value) };
}

export function langchainAgent({ baseURL }, options, { api, model = "gpt-4.1", ...more } = {}) {
  return createAgent({
    model: new ChatOpenAI({ model, apiKey: "test", configuration: { baseURL }, useResponsesApi: api === "responses" }),
    systemPrompt: INSTRUCTIONS,
    tools: [langchainTool(readPage, PAGE)],
    middleware: [langchainMiddleware(options)],
    ...more,
  });
}

async function langchain({ server, api, streams, budget, memory, onText }) {
  const agent = langchainAgent(server, { budget, memory }, { api });
  const input = { messages: [{ role: "user", content: TASK }] };
  const config = { configurable: { thread_id: "run" }, recursionLimit: 500 };
  let state = streams ? undefined : await agent.invoke(input, config);
  if (streams)
    for await (const [mode, value] of await agent.stream(input, { ...config, streamMode: ["values", "messages"] }))
      if (mode === "values") state = value;
      else if (value[0].type === "ai" && value[0].text) onText?.(value[0].text);
  const results = state.messages.filter(({ type }) => type === "tool");
  return { text: state.messages.at(-1).text, outputs: results.map(({ content }) => content) };
}

export const runner = new Runner({ tracingDisabled: true });

export async function agentOn({ baseURL }, thread, { api = "responses", tools = [], ...more } = {}) {
  const provider = new OpenAIProvider({ baseURL, apiKey: "test", useResponses: api === "responses" });
  const model = fitModel(await provider.getModel("gpt-4.1"), thread);
  const page = agentsTool({ ...PAGE, parameters: PAGE.schema, execute: readPage });
  return new Agent({
    name: "Reader",
    instructions: INSTRUCTIONS,
    model,
    tools: [page, ...model.tools, ...tools],
    ...more,
  });
}

async function openaiAgents({ server, api, streams, budget, memory, onText }) {
  const thread = await memory.openThread("run", { budget });
  const session = threadSession(thread);
  const result = await runner.run(await agentOn(server, thread, { api }), TASK, {
    session,
    stream: streams,
    maxTurns: 200,
  });
  if (streams) for await (const text of result.toTextStream()) onText?.(text);
  await result.completed;
  const results = (await session.getItems()).filter(({ type }) => type === "function_call_result");
  return { text: result.finalOutput, outputs: results.map(({ output }) => output.text) };
}

export const FRAMEWORKS = [
  { name: "the AI SDK", run: aiSdk, canBeStateless: true },
  { name: "LangChain", run: langchain, canBeStateless: true },
  { name: "the Agents SDK", run: openaiAgents, canBeStateless: false },
];
