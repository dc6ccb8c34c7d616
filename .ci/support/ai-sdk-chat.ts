// One turn of a `useChat` route, as it is written on any major of the AI SDK. It is type-checked against each, and run.
import { createOpenAI } from "@ai-sdk/openai";
import {
  convertToModelMessages,
  generateId,
  generateText,
  type ModelMessage,
  stepCountIs,
  streamText,
  tool,
  type UIMessage,
  wrapLanguageModel,
  zodSchema,
} from "ai";
import { fit, openMemory } from "threadfold";
import { chatStore, contextMiddleware } from "threadfold/ai-sdk";
import { z } from "zod";

const { BASE_URL: baseURL, WORDS: text = "", IMAGE: image = "" } = process.env;
const model = createOpenAI({ baseURL, apiKey: "test" }).responses("gpt-4.1");
const providerOptions = { openai: { store: false } };

const photo = tool({
  inputSchema: zodSchema(z.object({ of: z.string() })),
  execute: async () => "taken",
  toModelOutput: () => JSON.parse(process.env.PHOTO ?? ""),
});

const memory = await openMemory("sqlite:chat.db");
const chats = chatStore(memory, { tools: { photo } });
const middleware = contextMiddleware({ budget: 8000, memory, thread: "chat" });
const file = { type: "file", mediaType: "image/png", url: `data:image/png;base64,${image}` } as const;
const messages: UIMessage[] = [
  ...(await chats.load("chat")),
  { id: generateId(), role: "user", parts: [{ type: "text", text }, file] },
];
const result = streamText({
  model: wrapLanguageModel({ model, middleware }),
  system: "Be brief.",
  messages: await convertToModelMessages(messages, { tools: { photo } }),
  tools: { photo, ...middleware.tools },
  stopWhen: stepCountIs(3),
  providerOptions,
});
await result
  .toUIMessageStreamResponse({
    originalMessages: messages,
    generateMessageId: generateId,
    onFinish: ({ messages }) => chats.save("chat", messages),
  })
  .text();

const history: ModelMessage[] = [
  { role: "system", content: "Answer in Welsh." },
  { role: "user", content: "Hello." },
];
await generateText((await fit({ model, messages: history, tools: { photo } }, { budget: 8000 })).request);

const thread = await memory.openThread("chat");
const [saved, branches] = [await chats.load("chat"), await thread.branches()];
console.log(
  JSON.stringify({ saved: saved.length, branches: branches.length, first: (await thread.messages())[0]?.seq }),
);
await memory.close();
