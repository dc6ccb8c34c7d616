// One reply in each provider's wire format, whole and as the events of a stream.
// A step is `{ say }` or `{ call: { name, input } }`. `usage` is `{ input, cached, output }`.

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

function chat({ say, call }, { input, cached, output }, number, body) {
  const head = { id: `chatcmpl-${number}`, created: 1, model: body.model };
  const usage = {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached },
  };
  const called = call && { name: call.name, arguments: JSON.stringify(call.input) };
  const tool_calls = call && [{ index: 0, id: `call_${number}`, type: "function", function: called }];
  const finish_reason = call ? "tool_calls" : "stop";
  const chunk = (choices, more) => ({ ...head, object: "chat.completion.chunk", choices, ...more });
  const deltas = [{ role: "assistant" }, ...(call ? [{ tool_calls }] : halves(say).map((content) => ({ content })))];
  const message = { role: "assistant", content: say ?? null, tool_calls };
  return {
    whole: { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage },
    events: [
      ...deltas.map((delta) => chunk([{ index: 0, delta }])),
      chunk([{ index: 0, delta: {}, finish_reason }]),
      ...(body.stream_options?.include_usage ? [chunk([], { usage })] : []),
      "[DONE]",
    ],
  };
}

function responses({ say, call }, { input, cached, output }, number, body) {
  const part = { type: "output_text", text: say, annotations: [] };
  const called = call && { call_id: `call_${number}`, name: call.name, arguments: JSON.stringify(call.input) };
  const item = call
    ? { type: "function_call", id: `fc_${number}`, status: "completed", ...called }
    : { type: "message", id: `msg_${number}`, role: "assistant", status: "completed", content: [part] };
  const usage = {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: input + output,
  };
  const head = { id: `resp_${number}`, object: "response", created_at: 1, model: body.model };
  const whole = { ...head, status: "completed", output: [item], usage };
  const place = { item_id: item.id, output_index: 0, content_index: 0 };
  const deltas = call
    ? [{ type: "response.function_call_arguments.delta", ...place, delta: item.arguments }]
    : [
        { type: "response.content_part.added", ...place, part: { ...part, text: "" } },
        ...halves(say).map((delta) => ({ type: "response.output_text.delta", ...place, delta })),
      ];
  const begun = { ...item, status: "in_progress", ...(call ? { arguments: "" } : { content: [] }) };
  const events = [
    { type: "response.created", response: { ...head, status: "in_progress", output: [] } },
    { type: "response.output_item.added", output_index: 0, item: begun },
    ...deltas,
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response: whole },
  ];
  return { whole, events: events.map((event, sequence_number) => ({ ...event, sequence_number })) };
}

function anthropic({ say, call }, { input, cached, output }, number, body) {
  const block = call ? { type: "tool_use", id: `toolu_${number}`, ...call } : { type: "text", text: say };
  const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: output };
  const stop_reason = call ? "tool_use" : "end_turn";
  const whole = { id: `msg_${number}`, type: "message", role: "assistant", model: body.model, content: [block] };
  const deltas = call
    ? [{ type: "input_json_delta", partial_json: JSON.stringify(call.input) }]
    : halves(say).map((text) => ({ type: "text_delta", text }));
  return {
    whole: { ...whole, stop_reason, usage },
    events: [
      { type: "message_start", message: { ...whole, content: [], usage: { ...usage, output_tokens: 1 } } },
      { type: "content_block_start", index: 0, content_block: { ...block, ...(call ? { input: {} } : { text: "" }) } },
      ...deltas.map((delta) => ({ type: "content_block_delta", index: 0, delta })),
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: output } },
      { type: "message_stop" },
    ],
  };
}

function gemini({ say, call }, { input, cached, output }) {
  const usageMetadata = {
    promptTokenCount: input,
    cachedContentTokenCount: cached,
    candidatesTokenCount: output,
    totalTokenCount: input + output,
  };
  const reply = (part) => ({
    candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata,
  });
  const whole = reply(call ? { functionCall: { name: call.name, args: call.input } } : { text: say });
  return { whole, events: call ? [whole] : halves(say).map((text) => reply({ text })) };
}

export const REPLIES = { "openai-chat": chat, "openai-responses": responses, anthropic, gemini };

export function toEventText(event) {
  if (typeof event === "string") return `data: ${event}\n\n`;
  return `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}

export function refusalOf(format, message, code = null) {
  if (format === "anthropic") return { type: "error", error: { type: "invalid_request_error", message } };
  if (format === "gemini") return { error: { code: 400, message, status: "INVALID_ARGUMENT" } };
  return { error: { message, type: "invalid_request_error", param: null, code } };
}

export const OVERFLOWS = {
  "openai-chat": (tokens, window) =>
    `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`,
  "openai-responses": () => "Your input exceeds the context window of this model.",
  anthropic: (tokens, window) => `prompt is too long: ${tokens} tokens > ${window} maximum`,
  gemini: (tokens, window) =>
    `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
};
