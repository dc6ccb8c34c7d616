// An agent on the OpenAI Agents SDK, which reads more than fits and recalls what was folded.
// It talks to a scripted model. For a real one, set MODEL, MODEL_URL and MODEL_KEY.
import { Agent, OpenAIProvider, Runner, tool } from "@openai/agents";
import { openMemory } from "threadfold";
import { fitModel, threadSession } from "threadfold/openai-agents";
import { z } from "zod";
import { startScriptedModel } from "./scripted-model.js";
import { description, readLog, TASK } from "./service-log.js";

const { MODEL = "scripted", MODEL_URL = await startScriptedModel(), MODEL_KEY = "none" } = process.env;
const provider = new OpenAIProvider({ baseURL: MODEL_URL, apiKey: MODEL_KEY, useResponses: false });
const thread = await (await openMemory()).openThread("outage", { budget: 8000, model: MODEL });
const model = fitModel(await provider.getModel(MODEL), thread);

const log = tool({ name: "read_log", description, parameters: z.object({ page: z.number() }), execute: readLog });
const agent = new Agent({ name: "On call", model, tools: [log, ...model.tools] });
const runner = new Runner({ tracingDisabled: true });
const { finalOutput } = await runner.run(agent, TASK, { session: threadSession(thread), maxTurns: 30 });
console.log(finalOutput);
