// Sound inputs for the fuzzer to damage. Between them they have each field that a reader looks at.
import { SAMPLES } from "./agent-logs.js";
import { CATALOG, PAGE, packedPdf, pageTree, plainPdf, withObjects } from "./pdfs.js";
import { FORMATS, speak } from "./speak.js";
import { chatter, lines, png, prose } from "./texts.js";
import { OVERFLOWS, REPLIES, refusalOf } from "./wire-replies.js";

const IMAGE = png(800, 600);
const IMAGE_URL = `data:image/png;base64,${IMAGE}`;
const PDF = Buffer.from("%PDF-1.4 /Type /Page").toString("base64");
const SCHEMA = { type: "object", properties: { path: { type: "string", maxLength: 9 } }, required: ["path"] };
const TOOL = { name: "read", description: "Reads a file." };
const CACHED = { cache_control: { type: "ephemeral", ttl: "1h" } };
const text = (words) => ({ type: "text", text: words });

const LOG = lines(40, (at) => (at === 20 ? "ERROR disk_full on /var/data" : `12:00:${at + 10} INFO step_${at} done`));
const TRACE = `TypeError: no id\n${lines(30, (at) => `    at step${at} (src/run.ts:${at}:7)`)}\nCaused by: timeout`;
const ROWS = JSON.stringify({
  rows: Array.from({ length: 12 }, (_, id) => ({ id, price: 1.5, tags: ["😀", null], note: prose(8, id) })),
  log: LOG,
});
export const OUTPUTS = [LOG, TRACE, ROWS, `[12345678901234567890,${ROWS}]`, prose(300)];

export const STEPS = [
  { user: "My booking is QX7731. Mend src/run.ts." },
  { developer: "Answer in French." },
  {
    think: "Look first.",
    calls: [
      { id: "a", name: "read", input: { path: "src/run.ts" }, output: prose(200) },
      { id: "b", name: "run", input: { command: "cat > a.txt <<EOF\nhello\nEOF\nnpm test" }, output: LOG },
    ],
  },
  { say: "Writing.", calls: [{ id: "c", name: "write", input: { path: "a.ts", content: prose(80) }, output: "ok" }] },
  ...chatter(1),
  { user: "And the rows?" },
  { calls: [{ id: "d", name: "query", input: { query: "rows" }, output: ROWS }] },
];

/** For each format, the settings and the messages that `speak` does not write. */
export const EXTRAS = {
  "openai-chat": {
    model: "gpt-5",
    max_completion_tokens: 100,
    tools: [
      { type: "function", function: { ...TOOL, parameters: SCHEMA } },
      { type: "custom", custom: { name: "patch" } },
    ],
    tool_choice: { type: "function", function: { name: "read" } },
    response_format: { type: "json_schema", json_schema: { name: "a", schema: SCHEMA } },
    messages: [
      {
        role: "user",
        name: "ana",
        content: [
          text("See these."),
          { type: "image_url", image_url: { url: IMAGE_URL, detail: "high" } },
          { type: "input_audio", input_audio: { data: IMAGE, format: "wav" } },
          { type: "file", file: { file_data: PDF, filename: "a.pdf" } },
        ],
      },
      {
        role: "assistant",
        reasoning_content: "Hm.",
        reasoning_details: [{ text: "Hm.", signature: "sealed" }],
        refusal: "No.",
        audio: { id: "audio_1" },
        tool_calls: [
          { id: "e", type: "custom", custom: { name: "patch", input: "*** Begin Patch\n*** Add File: a\n+b" } },
        ],
      },
      { role: "tool", tool_call_id: "e", content: [text(TRACE)] },
      { role: "assistant", content: null, function_call: { name: "read", arguments: '{"id":12345678901234567890}' } },
      { role: "function", name: "read", content: "ok" },
    ],
  },
  "openai-responses": {
    model: "gpt-5",
    max_output_tokens: 100,
    tools: [{ type: "namespace", tools: [{ type: "function", ...TOOL, parameters: SCHEMA }] }, { type: "web_search" }],
    tool_choice: { type: "function", name: "read" },
    text: { format: { type: "json_schema", schema: SCHEMA } },
    input: [
      { type: "compaction", encrypted_content: "sealed" },
      {
        role: "user",
        content: [
          { type: "input_image", image_url: IMAGE_URL, detail: "low" },
          { type: "input_file", file_data: PDF, filename: "a.pdf" },
        ],
      },
      { type: "item_reference", id: "fc_1" },
      { type: "reasoning", id: "rs_1", summary: [{ type: "summary_text", text: "Hm." }] },
      { type: "custom_tool_call", call_id: "e", name: "patch", input: "diff --git a/a b/a\n+++ b/a\n+b" },
      { type: "custom_tool_call_output", call_id: "e", output: [{ type: "input_text", text: "ok" }] },
      { type: "shell_call", call_id: "f", action: { commands: ["ls"] } },
      { type: "shell_call_output", call_id: "f", output: [{ stdout: TRACE, outcome: { exit_code: 1 } }] },
      { type: "mcp_approval_request", id: "g", name: "read", arguments: "{}" },
      { type: "mcp_approval_response", approval_request_id: "g", approve: true },
    ],
  },
  anthropic: {
    model: "claude-sonnet-4-5",
    system: [{ ...text("Be brief."), ...CACHED }],
    thinking: { type: "enabled", budget_tokens: 1024 },
    tools: [
      { ...TOOL, input_schema: SCHEMA, ...CACHED },
      { type: "web_search_20250305", name: "web_search" },
    ],
    tool_choice: { type: "tool", name: "read" },
    messages: [
      {
        role: "user",
        content: [
          { type: "image", source: { type: "base64", media_type: "image/png", data: IMAGE }, ...CACHED },
          { type: "document", title: "a", source: { type: "text", media_type: "text/plain", data: prose(50) } },
          { type: "search_result", source: "a", title: "a", content: [text(prose(150))] },
        ],
      },
      {
        role: "assistant",
        content: [
          { type: "redacted_thinking", data: "sealed" },
          { type: "server_tool_use", id: "e", name: "web_search", input: { query: "a" } },
          { type: "web_search_tool_result", tool_use_id: "e", content: [{ encrypted_content: "sealed" }] },
          { type: "tool_use", id: "f", name: "read", input: {}, caller: { type: "direct" } },
        ],
      },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "f", is_error: true, content: [text(TRACE)] }] },
    ],
  },
  gemini: {
    model: "gemini-3-pro-preview",
    generationConfig: { maxOutputTokens: 100, responseSchema: SCHEMA },
    tools: [{ functionDeclarations: [{ ...TOOL, parameters: { ...SCHEMA, nullable: true } }] }, { googleSearch: {} }],
    toolConfig: { functionCallingConfig: { mode: "ANY", allowedFunctionNames: ["read"] } },
    contents: [
      {
        role: "user",
        parts: [
          { inline_data: { mime_type: "image/png", data: IMAGE } },
          { fileData: { mimeType: "video/mp4", fileUri: "gs://a/b.mp4" } },
        ],
      },
      {
        role: "model",
        parts: [
          { text: "Hm.", thought: true },
          { executableCode: { language: "PYTHON", code: "print(1)" } },
          { functionCall: { id: "e", name: "read", args: {} }, thoughtSignature: "sealed" },
        ],
      },
      { role: "user", parts: [{ functionResponse: { id: "e", name: "read", response: JSON.parse(ROWS) } }] },
    ],
  },
  "ai-sdk": {
    model: "anthropic/claude-sonnet-4-5",
    maxOutputTokens: 100,
    tools: {
      read: { inputSchema: { jsonSchema: SCHEMA } },
      web: { type: "provider", id: "a.web", args: { maxUses: 1 } },
    },
    responseFormat: { type: "json", schema: SCHEMA },
    providerOptions: { openai: { store: false } },
    toolChoice: { type: "tool", toolName: "read" },
    messages: [
      {
        role: "user",
        content: [
          { type: "image", image: IMAGE },
          { type: "file", mediaType: "application/pdf", data: { type: "data", data: PDF }, filename: "a.pdf" },
        ],
        providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } },
      },
      {
        role: "assistant",
        content: [
          { type: "tool-call", toolCallId: "e", toolName: "web", input: {}, providerExecuted: true },
          { type: "tool-call", toolCallId: "f", toolName: "read", input: {} },
          { type: "tool-call", toolCallId: "g", toolName: "read", input: {} },
          { type: "tool-approval-request", approvalId: "h", toolCallId: "g" },
        ],
      },
      {
        role: "tool",
        content: [
          { type: "tool-approval-response", approvalId: "h", approved: true },
          { type: "tool-result", toolCallId: "f", toolName: "read", output: { type: "json", value: JSON.parse(ROWS) } },
          { type: "tool-result", toolCallId: "g", toolName: "read", output: { type: "content", value: [text(TRACE)] } },
        ],
      },
    ],
  },
  "bedrock-converse": {
    modelId: "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    system: [{ guardContent: { text: { text: "Be brief." } } }, { cachePoint: { type: "default", ttl: "1h" } }],
    inferenceConfig: { maxTokens: 100 },
    additionalModelRequestFields: { thinking: { type: "enabled", budget_tokens: 1024 } },
    outputConfig: { textFormat: { structure: { jsonSchema: { schema: JSON.stringify(SCHEMA) } } } },
    toolConfig: {
      tools: [{ toolSpec: { ...TOOL, inputSchema: { json: SCHEMA } } }, { systemTool: { name: "nova_grounding" } }],
      toolChoice: { tool: { name: "read" } },
    },
    messages: [
      {
        role: "user",
        content: [
          { guardContent: { text: { text: "See these.", qualifiers: ["query"] } } },
          { text: "And these." },
          { image: { format: "png", source: { bytes: IMAGE } } },
          { cachePoint: { type: "default" } },
          { document: { format: "pdf", name: "a", source: { bytes: PDF } } },
          { video: { format: "mp4", source: { s3Location: { uri: "s3://a/b.mp4" } } } },
          { searchResult: { source: "a", title: "a", content: [{ text: prose(150) }] } },
        ],
      },
      {
        role: "assistant",
        content: [
          { reasoningContent: { redactedContent: "sealed" } },
          { toolUse: { toolUseId: "e", name: "nova_grounding", input: {}, type: "server_tool_use" } },
          { toolResult: { toolUseId: "e", type: "nova_grounding_result", content: [{ text: "Hm." }] } },
          {
            citationsContent: {
              content: [{ text: "No." }],
              citations: [{ location: { documentPage: { documentIndex: 0 } } }],
            },
          },
          { toolUse: { toolUseId: "f", name: "read", input: {} } },
        ],
      },
      {
        role: "user",
        content: [
          { toolResult: { toolUseId: "f", status: "error", content: [{ text: TRACE }, { json: JSON.parse(ROWS) }] } },
        ],
      },
    ],
  },
};

export const historyKeyOf = (format) => ({ "openai-responses": "input", gemini: "contents" })[format] ?? "messages";

export const BODIES = FORMATS.flatMap((format) => {
  const [plain, extras, key] = [speak(format, STEPS, "Be brief."), EXTRAS[format], historyKeyOf(format)];
  const bodies = [plain, extras, { ...plain, ...extras, [key]: [...plain[key], ...extras[key]] }];
  return bodies.map((body) => ({ format, body }));
});

const USED = { input: 900, cached: 300, output: 20 };
const SDK_USAGE = { inputTokens: 900, outputTokens: 20, inputTokenDetails: { cacheReadTokens: 300 } };

export const WHOLE_REPLIES = [
  ...Object.entries(REPLIES).flatMap(([format, write]) =>
    [{ say: "Done." }, { call: { name: "read", input: { path: "a" } } }].map((step) => ({
      format,
      reply: write(step, USED, 1, { model: EXTRAS[format].model }).whole,
    })),
  ),
  {
    format: "bedrock-converse",
    reply: {
      output: { message: { role: "assistant", content: [{ text: "Done." }] } },
      stopReason: "end_turn",
      usage: { inputTokens: 600, cacheReadInputTokens: 300, outputTokens: 20, totalTokens: 920 },
    },
  },
  {
    format: "ai-sdk",
    reply: { responseMessages: [{ role: "assistant", content: [text("Done.")] }], finalStep: { usage: SDK_USAGE } },
  },
];

export const USAGES = [
  ...WHOLE_REPLIES.map(({ reply }) => reply.usage ?? reply.usageMetadata ?? reply.finalStep.usage),
  { input_tokens: 500, output_tokens: 50, iterations: [{ type: "message", input_tokens: 400, output_tokens: 9 }] },
];

export const ERRORS = [
  ...Object.entries(OVERFLOWS).map(([format, word]) => ({ status: 400, ...refusalOf(format, word(900, 800)) })),
  { statusCode: 413, cause: { responseBody: JSON.stringify(refusalOf("anthropic", OVERFLOWS.anthropic(900, 800))) } },
  { error: { code: 429, details: [{ retryDelay: "45.8s" }], metadata: { raw: "Try again in 2s" } } },
];

export const HANDLES = ["#1", "#3.2", "#2-7", "4", "#1-#9", " #5–6 "];

const timestamp = "2026-01-02T03:04:05.000Z";
const chained = (records, id, parent) =>
  records.map((record, at) => ({ [id]: `${at}`, [parent]: at === 0 ? null : `${at - 1}`, timestamp, ...record }));

const claudeCode = chained(
  [
    ...speak("anthropic", STEPS).messages.flatMap(({ role, content }, at) =>
      [content].flat().map((block) => ({
        type: role,
        message: {
          role,
          content: block.type ? [block] : block,
          ...(role === "assistant" && { id: `m${at}`, model: "claude-sonnet-4-5" }),
        },
      })),
    ),
    { type: "user", isSidechain: true, message: { content: "A subagent's task." } },
    { type: "system", subtype: "compact_boundary", parentUuid: null, logicalParentUuid: "13" },
    { type: "user", isCompactSummary: true, message: { content: "Summary." } },
    { type: "attachment", attachment: { type: "queued_command", prompt: "Also this." } },
  ],
  "uuid",
  "parentUuid",
);

const codex = [
  { type: "session_meta", payload: { base_instructions: { text: "You are an agent." } } },
  { type: "turn_context", payload: { model: "gpt-5" } },
  ...speak("openai-responses", STEPS).input.map((payload) => ({ type: "response_item", timestamp, payload })),
  { type: "compacted", payload: {} },
  { type: "event_msg", payload: { type: "thread_rolled_back", num_turns: 1 } },
  { type: "response_item", payload: { type: "function_call_output", call_id: "z", output: { content: "ok" } } },
];

const pi = (model, api) => [
  { type: "session", cwd: "/app" },
  ...chained(
    [
      ...[
        { role: "user", content: [text("Start."), { type: "image", data: IMAGE, mimeType: "image/png" }] },
        {
          role: "assistant",
          model,
          api,
          content: [
            { type: "thinking", thinking: "Hm.", thinkingSignature: "sealed", redacted: false },
            { type: "toolCall", id: "a", name: "read", arguments: { path: "a" } },
          ],
        },
        { role: "toolResult", toolCallId: "a", isError: true, content: [text(TRACE)] },
        { role: "bashExecution", command: "ls", output: LOG, excludeFromContext: false },
      ].map((message) => ({ type: "message", message })),
      { type: "compaction", summary: "Summary." },
      { type: "branch_summary", summary: "Tried another way." },
      { type: "custom_message", content: "And now?" },
    ],
    "id",
    "parentId",
  ),
];

/** Each is the records of one file. */
export const LOGS = [
  claudeCode,
  codex,
  pi("claude-opus-4-5", "anthropic-messages"),
  ...Object.values(SAMPLES),
  pi("gpt-5", "openai-responses"),
  speak("openai-chat", STEPS).messages,
  [speak("gemini", STEPS)],
];

/** Two lines of a Claude Code log, compressed by the reference zstd program. */
export const COMPRESSED_LOG = Buffer.from(
  "KLUv/QRY7QIAMoYTF6BFHYAzkmSDLeLc5bEFFMog9HihUvwIgPQtGYMFH34KBlr9+YdGiSan0qoRTIl/CuchSiehaTpo9ThlqochshgqUbuT4vBkOls1Wl4mAwARKkxlVPIXaqoMMTv+zg==",
  "base64",
);

const THREE_PAGES = plainPdf([CATALOG, pageTree(3), PAGE, PAGE, PAGE]);
export const PDFS = [THREE_PAGES, withObjects(THREE_PAGES, { 2: pageTree(4), 6: PAGE }), packedPdf(12)];

// biome-ignore-start lint/suspicious/noTemplateCurlyInString: these strings are source code
/** JavaScript that calls tools, as a model writes it in Codex's code mode. */
export const SCRIPTS = [
  "for (const f of ['a', 'b']) text((await tools.exec_command({ cmd: `cat src/${f}.ts`, workdir: '/repo' })).output);",
  "const jobs = [['A', 'cat a.ts'], ['B', 'cat b.ts']]; await Promise.all(jobs.map(async ([, cmd]) => tools.exec_command({ cmd })));",
  "const patch = ['*** Begin Patch', '*** Add File: a.ts', '+b', '*** End Patch'].join('\\n'); await tools.apply_patch(patch);",
  "const base = { workdir: '/repo' }, { name, ...rest } = { name: 'a.ts', n: 1 }; await tools['exec_command']({ ...base, cmd: 'cat ' + name });",
  "const files = { a: 'a.ts' }; if (files.a) await tools.exec_command({ cmd: String.raw`cat ${files['a']}` }); else text(files.length);",
];
// biome-ignore-end lint/suspicious/noTemplateCurlyInString: these strings are source code

export const CODEX_CONFIG = [
  'model_provider = "gateway"',
  'openai_base_url = "https://openai.example.com/v1"',
  "model_context_window = 200000",
  "updated = 2026-01-02T03:04:05Z",
  'shell_environment_policy = { set = { OPENAI_PROJECT = "shop" } }',
  'model_providers.gateway.base_url = "https://gateway.example.com/backend-api/codex"',
  "[mcp_servers.docs]",
  'args = ["--port", 1]',
].join("\n");

export const CLAUDE_SETTINGS = {
  env: {
    ANTHROPIC_BASE_URL: "https://gateway.example.com",
    CLAUDE_CODE_USE_BEDROCK: 0,
    AWS_REGION: "us-east-1",
    NO_PROXY: "a",
  },
  permissions: { allow: ["Bash(ls)"] },
  projects: { "/": { hasTrustDialogAccepted: true } },
};
