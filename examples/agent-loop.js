// An agent with tools, on a thread that outlives its process.
//
//   node examples/agent-loop.js sqlite:agent.db --crash   # dies in the middle of a tool call
//   node examples/agent-loop.js sqlite:agent.db           # carries on from there
//
// It talks to a scripted model. For a real one, set MODEL, MODEL_URL and MODEL_KEY.
import OpenAI from "openai";
import { openMemory, recallTool } from "threadfold";
import { startScriptedModel } from "./scripted-model.js";
import { description, readLog, TASK } from "./service-log.js";

const store = process.argv.slice(2).find((argument) => argument !== "--crash");
const { MODEL = "scripted", MODEL_URL = await startScriptedModel(), MODEL_KEY = "none" } = process.env;
const client = new OpenAI({ baseURL: MODEL_URL, apiKey: MODEL_KEY });

const logTool = {
  name: "read_log",
  description,
  parameters: { type: "object", properties: { page: { type: "integer" } }, required: ["page"] },
  run(input) {
    const { page } = JSON.parse(input);
    if (page === 9 && process.argv.includes("--crash")) process.exit(1);
    return readLog({ page });
  },
};

const memory = await openMemory(store);
const thread = await memory.openThread("outage", { budget: 8000 });
const tools = [logTool, recallTool(thread)];
const body = {
  model: MODEL,
  tools: tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  })),
};

// The key makes this safe to run again.
await thread.append({ role: "user", content: TASK }, { key: "task" });

while (true) {
  // What to do next comes from the thread alone, so a restart is no special case. These tools are safe to repeat.
  for (const call of (await thread.info()).pendingCalls) {
    console.log(`${call.name} ${call.arguments}`);
    const content =
      (await tools.find(({ name }) => name === call.name)?.run(call.arguments)) ?? "There is no such tool.";
    await thread.append({ role: "tool", tool_call_id: call.id, content });
  }
  const [last] = await thread.messages({ order: "desc", limit: 1 });
  if (last.role === "assistant") {
    console.log(last.message.content);
    break;
  }

  const { request, report } = await thread.context({ body });
  try {
    // The whole reply goes in, and its usage with it.
    await thread.append(await client.chat.completions.create(request));
  } catch (error) {
    if (!(await thread.recover(error))) throw error;
    console.log(`The model refused ${report.tokensAfter} tokens, so the next request is smaller.`);
  }
}
await memory.close();
