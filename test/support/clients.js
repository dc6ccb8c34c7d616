// Each provider's own client in a tool loop. Each keeps the whole history, as it would with no proxy.
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { readPage, TASK } from "./long-task.js";

const name = "read_page";
const parameters = { type: "object", properties: { page: { type: "number" } }, required: ["page"] };
const SYSTEM = "Be thorough.";

async function chat({ base, apiKey, streams }) {
  const { completions } = new OpenAI({ baseURL: `${base}/v1`, apiKey, maxRetries: 0 }).chat;
  const messages = [
    { role: "system", content: SYSTEM },
    { role: "user", content: TASK },
  ];
  const body = { model: "gpt-4.1", messages, tools: [{ type: "function", function: { name, parameters } }] };
  for (;;) {
    const stream = () => completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion();
    const [{ message }] = (await (streams ? stream() : completions.create(body))).choices;
    const [call] = message.tool_calls ?? [];
    if (!call) return message.content;
    messages.push(message, {
      role: "tool",
      tool_call_id: call.id,
      content: readPage(JSON.parse(call.function.arguments)),
    });
  }
}

async function responses({ base, apiKey, streams }) {
  const client = new OpenAI({ baseURL: `${base}/v1`, apiKey, maxRetries: 0 }).responses;
  const input = [{ role: "user", content: TASK }];
  const body = { model: "gpt-4.1", instructions: SYSTEM, input, tools: [{ type: "function", name, parameters }] };
  for (;;) {
    const { output } = await (streams ? client.stream(body).finalResponse() : client.create(body));
    const [{ parsed_arguments: _, ...item }] = output;
    if (item.type === "message") return item.content[0].text;
    input.push(item, {
      type: "function_call_output",
      call_id: item.call_id,
      output: readPage(JSON.parse(item.arguments)),
    });
  }
}

async function anthropic({ base, apiKey, streams }) {
  const client = new Anthropic({ baseURL: base, apiKey, authToken: null, maxRetries: 0 }).messages;
  const messages = [{ role: "user", content: TASK }];
  const tools = [{ name, input_schema: parameters }];
  const body = { model: "claude-haiku-4-5", max_tokens: 500, system: SYSTEM, messages, tools };
  for (;;) {
    const { content } = await (streams ? client.stream(body).finalMessage() : client.create(body));
    const [{ text, id, input }] = content;
    if (text) return text;
    const result = { type: "tool_result", tool_use_id: id, content: readPage(input) };
    messages.push({ role: "assistant", content }, { role: "user", content: [result] });
  }
}

async function gemini({ base, apiKey, streams }) {
  const { models } = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: base } });
  const contents = [{ role: "user", parts: [{ text: TASK }] }];
  const tools = [{ functionDeclarations: [{ name, parametersJsonSchema: parameters }] }];
  const body = { model: "gemini-2.5-flash", contents, config: { systemInstruction: SYSTEM, tools } };
  for (;;) {
    const parts = [];
    for await (const { candidates } of streams
      ? await models.generateContentStream(body)
      : [models.generateContent(body)])
      parts.push(...candidates[0].content.parts);
    const [{ functionCall }] = parts;
    if (!functionCall) return parts.map(({ text }) => text).join("");
    const functionResponse = { name, response: { output: readPage(functionCall.args) } };
    contents.push({ role: "model", parts }, { role: "user", parts: [{ functionResponse }] });
  }
}

export const CLIENTS = [
  { format: "openai-chat", run: chat, path: "/v1/chat/completions" },
  { format: "openai-responses", run: responses, path: "/v1/responses" },
  { format: "anthropic", run: anthropic, path: "/v1/messages" },
  { format: "gemini", run: gemini, path: "/v1beta/models/gemini-2.5-flash:generateContent" },
];
