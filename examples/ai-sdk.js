// An agent on the AI SDK, which reads more than fits and recalls what was folded.
// It talks to a scripted model. For a real one, set MODEL, MODEL_URL and MODEL_KEY.
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, tool, wrapLanguageModel } from "ai";
import { openMemory } from "threadfold";
import { contextMiddleware } from "threadfold/ai-sdk";
import { z } from "zod";
import { startScriptedModel } from "./scripted-model.js";
import { description, readLog, TASK } from "./service-log.js";

const { MODEL = "scripted", MODEL_URL = await startScriptedModel(), MODEL_KEY = "none" } = process.env;
const model = createOpenAI({ baseURL: MODEL_URL, apiKey: MODEL_KEY }).chat(MODEL);
const middleware = contextMiddleware({ budget: 8000, memory: await openMemory(), thread: "outage" });

const { text } = await generateText({
  model: wrapLanguageModel({ model, middleware }),
  tools: {
    read_log: tool({ description, inputSchema: z.object({ page: z.number() }), execute: readLog }),
    ...middleware.tools,
  },
  stopWhen: stepCountIs(30),
  prompt: TASK,
});
console.log(text);
