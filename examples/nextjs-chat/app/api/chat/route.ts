import { openai } from "@ai-sdk/openai";
import {
  consumeStream,
  convertToModelMessages,
  createUIMessageStreamResponse,
  generateId,
  safeValidateUIMessages,
  stepCountIs,
  streamText,
  toUIMessageStream,
  wrapLanguageModel,
} from "ai";
import { chatStore, contextMiddleware } from "threadfold/ai-sdk";
import { getMemory } from "@/lib/memory";

export async function POST(request: Request): Promise<Response> {
  const body = await request.json().catch(() => undefined);
  const checked = await safeValidateUIMessages({ messages: body?.messages });
  if (typeof body?.id !== "string" || !checked.success)
    return new Response("Post the chat's id and its messages, as useChat does.", { status: 400 });
  const [id, messages] = [body.id, checked.data];

  const memory = await getMemory();
  const middleware = contextMiddleware({ budget: Number(process.env.BUDGET ?? 32_000), memory, thread: id });
  const result = streamText({
    model: wrapLanguageModel({ model: openai.chat(process.env.MODEL ?? "gpt-5"), middleware }),
    instructions: "You are a helpful assistant.",
    messages: await convertToModelMessages(messages),
    // With these two, the model can look up what has been folded, and then answer.
    tools: middleware.tools,
    stopWhen: stepCountIs(5),
  });
  return createUIMessageStreamResponse({
    stream: toUIMessageStream({
      stream: result.stream,
      originalMessages: messages,
      generateMessageId: generateId,
      onEnd: ({ messages }) => chatStore(memory).save(id, messages),
    }),
    // The reply is finished and saved even if the tab is closed meanwhile.
    consumeSseStream: consumeStream,
  });
}
