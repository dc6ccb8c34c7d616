import { unescape as percentDecode } from "node:querystring";
import type { JsonObject } from "../../core/json.js";
import { anthropic } from "./anthropic.js";
import { bedrockConverse, bedrockInvoke } from "./bedrock.js";
import type { Endpoint } from "./endpoint.js";
import { codeAssist, gemini, vertexRawPredict } from "./google.js";
import { ollamaChat } from "./ollama.js";
import { openaiChat, openaiResponses } from "./openai.js";

/** The first match applies. Code Assist comes before Gemini, whose pattern would match its path too. */
const ENDPOINTS = [
  openaiChat,
  openaiResponses,
  anthropic,
  codeAssist,
  gemini,
  vertexRawPredict,
  ollamaChat,
  bedrockConverse,
  bedrockInvoke,
];

/** Routes at which a model writes a reply, but whose requests are not fitted. The first match applies. */
const UNFITTED_ROUTES: readonly (readonly [path: RegExp, kind?: string])[] = [
  [/\/(batches|batch\/jobs|batchPredictionJobs|model-invocation-job|async-invoke)$|:batchGenerateContent$/, "a batch"],
  [/\/responses\/compact$/, "the provider's own compaction"],
  [/\/threads\/([^/]+\/)?runs(\/[^/]+\/submit_tool_outputs)?$/, "a run of an assistant"],
  [/\/(completions?|complete|infill|generate(_stream)?)$|:generateText$/, "a text completion"],
  [/\/(chat|responses|interactions|invocations(-response-stream)?|invoke-with-bidirectional-stream)$/],
  [/\/(anthropic|api)\/messages$|:(generateMessage|generateAnswer|serverStreamingPredict)$/],
];

/** The endpoint at `path`, if its requests may hold a conversation. */
export const endpointAt = (path: string): Endpoint | undefined =>
  ENDPOINTS.find((endpoint) => endpoint.path.test(path));

export function modelInPath(endpoint: Endpoint, path: string): string | undefined {
  const model = endpoint.path.exec(path)?.[1];
  return model && percentDecode(model);
}

/** If a `POST` to `path` calls a model but is not fitted, describes it in a few words. */
export function describeUnfittedRoute(path: string): string | undefined {
  const [route, kind] = UNFITTED_ROUTES.find(([one]) => one.test(path)) ?? [];
  // Only the fixed end of the path is shown, because the rest may hold a key.
  return route && (kind ?? `a call to …${route.exec(path)?.[0]}`);
}

/** The endpoint whose error format a client at `path` most likely expects. */
export function findDialect(path: string, headers: JsonObject): Endpoint {
  const endpoint = endpointAt(path);
  if (endpoint) return endpoint;
  if (headers["anthropic-version"]) return anthropic;
  if (headers["x-goog-api-key"] || headers["x-goog-api-client"]) return gemini;
  if (headers["amz-sdk-invocation-id"] || headers["x-amz-date"]) return bedrockConverse;
  return /^(\/threads\/[^/]*)?\/api\/[a-z]+$/.test(path) ? ollamaChat : openaiChat;
}
