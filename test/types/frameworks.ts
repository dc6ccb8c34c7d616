import { Agent, type Model } from "@openai/agents";
import { generateText, type LanguageModel } from "ai";
import type { Thread } from "threadfold";
import { contextMiddleware } from "threadfold/ai-sdk";
import { fitModel } from "threadfold/openai-agents";

export function namesTheRecallTool(model: LanguageModel, thread: Thread<{ messages: string[] }>) {
  return generateText({
    model,
    prompt: "",
    tools: contextMiddleware({ thread }).tools,
    activeTools: ["recall_history"],
  });
}

export function takesItsTools(inner: Model, thread: Thread) {
  const model = fitModel(inner, thread);
  return new Agent({ name: "Helper", model, tools: model.tools });
}
