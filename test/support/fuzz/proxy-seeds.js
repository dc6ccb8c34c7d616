// Sound calls to each of the proxy's routes, with the streams that answer them.
import { AWS_EVENTS, awsChunk, awsEvent, awsException } from "../aws-events.js";
import { STEPS } from "../fuzz-seeds.js";
import { asText } from "../mutate.js";
import { speak } from "../speak.js";
import { png, prose } from "../texts.js";
import { REPLIES } from "../wire-replies.js";

const CALL = { name: "read", input: { path: "a" } };

const listReplies = (format) =>
  [{ say: "Done. 😀" }, { call: CALL }].flatMap((step) => {
    const body = { model: "a", stream_options: { include_usage: true } };
    const { whole, events } = REPLIES[format](step, { input: 900, cached: 300, output: 20 }, 1, body);
    return [events, events, [whole]];
  });

const delta = (contentBlockIndex, value) => ({ contentBlockIndex, delta: value });
const CONVERSE_EVENTS = [
  { role: "assistant" },
  delta(0, { reasoningContent: { text: "Hm." } }),
  delta(0, { reasoningContent: { signature: "sealed" } }),
  delta(1, { text: "Reading." }),
  delta(1, { citation: { title: "a", location: { documentPage: { documentIndex: 0 } } } }),
  { contentBlockIndex: 1 },
  { contentBlockIndex: 2, start: { image: { format: "png" } } },
  delta(2, { image: { source: { bytes: png(8, 8) } } }),
  { contentBlockIndex: 3, start: { toolUse: { toolUseId: "z", name: "read" } } },
  delta(3, { toolUse: { input: '{"path":"a"}' } }),
  { contentBlockIndex: 3 },
  { stopReason: "tool_use" },
  { usage: { inputTokens: 600, cacheReadInputTokens: 300, outputTokens: 20 } },
];

const OLLAMA_CALL = { function: { name: "read", arguments: CALL.input } };
const OLLAMA_BODY = {
  model: "llama3",
  options: { num_ctx: 8192, num_predict: 100 },
  format: { type: "object" },
  tools: [{ type: "function", function: { name: "read", parameters: { type: "object" } } }],
  messages: [
    { role: "system", content: "Be brief." },
    { role: "user", content: "See this.", images: [png(80, 60)] },
    { role: "assistant", content: "", thinking: "Hm.", tool_calls: [OLLAMA_CALL, { id: "b", ...OLLAMA_CALL }] },
    { role: "tool", tool_name: "read", content: prose(600) },
    { role: "tool", tool_call_id: "b", content: "ok" },
    { role: "control", content: "thinking" },
    { role: "User", content: "And now?" },
  ],
};
const OLLAMA_EVENTS = [
  { message: { role: "assistant", content: "", thinking: "Hm." }, done: false },
  { message: { role: "assistant", content: "Reading.", tool_calls: [OLLAMA_CALL] }, done: false },
  { message: { content: "" }, done: true, done_reason: "stop", prompt_eval_count: 900, eval_count: 20 },
];

const eventText = (event) => (typeof event === "string" ? event : asText(event));
const framing = (type, write) => (events) => ({ headers: { "content-type": type }, bytes: Buffer.from(write(events)) });

// Each of these turns events into the headers and bytes of a reply.
const asServerSent = framing("text/event-stream", (events) =>
  events.map((one) => `data: ${eventText(one)}\n\n`).join(""),
);
const asJsonLines = framing("application/x-ndjson", (events) => events.map(eventText).join("\n"));
const asJson = framing("application/json", (events) => asText(events.length === 1 ? events[0] : events));
const asAwsEvents = (write) => (events) => ({
  headers: AWS_EVENTS,
  bytes: Buffer.concat(
    events.map((event) => (event?.error ? awsException("throttlingException", "Wait.") : write(event ?? null))),
  ),
});
const asConverse = asAwsEvents((event) => awsEvent("event", event));

const route = (format, path, more) => ({
  format,
  path,
  body: speak(format, STEPS, "Be brief."),
  replies:
    format in REPLIES ? listReplies(format) : [CONVERSE_EVENTS, [...CONVERSE_EVENTS.slice(0, 4), { error: true }]],
  framings: [asServerSent, asServerSent, asJson],
  ...more,
});

/** A route with a `format` takes any body or stream of that format. */
export const ROUTES = [
  route("openai-chat", "/v1/chat/completions"),
  route("openai-responses", "/v1/responses"),
  route("anthropic", "/v1/messages"),
  route("anthropic", "/v1/publishers/anthropic/models/claude-sonnet-4-5:streamRawPredict"),
  route("anthropic", "/model/anthropic.claude-sonnet-4-5/invoke-with-response-stream", {
    framings: [asAwsEvents(awsChunk)],
  }),
  route("gemini", "/v1beta/models/gemini-3-pro-preview:streamGenerateContent"),
  route("bedrock-converse", "/model/anthropic.claude-sonnet-4-5/converse-stream", { framings: [asConverse] }),
  route("bedrock-converse", "/model/amazon.nova-pro-v1/invoke-with-response-stream", {
    framings: [asAwsEvents(awsChunk)],
  }),
  {
    path: "/v1internal:streamGenerateContent",
    body: { model: "gemini-3-pro-preview", request: speak("gemini", STEPS) },
    replies: listReplies("gemini").map((events) => events.map((response) => ({ response }))),
    framings: [asServerSent],
  },
  ...Array(2).fill({ path: "/api/chat", body: OLLAMA_BODY, replies: [OLLAMA_EVENTS], framings: [asJsonLines] }),
];
