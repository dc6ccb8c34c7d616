// An agent on LangChain, which reads more than fits and recalls what was folded.
// It talks to a scripted model. For a real one, set MODEL, MODEL_URL and MODEL_KEY.
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { openMemory } from "threadfold";
import { contextMiddleware } from "threadfold/langchain";
import { z } from "zod";
import { startScriptedModel } from "./scripted-model.js";
import { description, readLog, TASK } from "./service-log.js";

const { MODEL = "scripted", MODEL_URL = await startScriptedModel(), MODEL_KEY = "none" } = process.env;
const agent = createAgent({
  model: new ChatOpenAI({ model: MODEL, apiKey: MODEL_KEY, configuration: { baseURL: MODEL_URL } }),
  tools: [tool(readLog, { name: "read_log", description, schema: z.object({ page: z.number() }) })],
  middleware: [contextMiddleware({ budget: 8000, memory: await openMemory() })],
});

const { messages } = await agent.invoke(
  { messages: [{ role: "user", content: TASK }] },
  { configurable: { thread_id: "outage" }, recursionLimit: 60 },
);
console.log(messages.at(-1)?.text);
