// What a proxy must know of each provider's HTTP API, beyond its request body.
import { type JsonObject, objectOf } from "../core/json.js";
import type { Format } from "./codec.js";
import { field } from "./gemini/spelling.js";

/** An error of our own. */
export interface HttpFault {
  readonly status: number;
  readonly code: string;
  readonly message: string;
}

export interface Endpoint {
  readonly format: Format;
  /** Its group, if it has one, is the model's name. */
  readonly path: RegExp;
  /** The usage in a whole reply, or in one event of a stream. A later event's figures replace an earlier one's. */
  usageIn(event: JsonObject): unknown;
  errorBody(fault: HttpFault): JsonObject;
}

const openaiError = ({ status, code, message }: HttpFault): JsonObject => ({
  error: {
    message,
    type: status < 500 ? "invalid_request_error" : "server_error",
    param: null,
    code: code === "cannot_fit" ? "context_length_exceeded" : code,
  },
});

const openaiChat: Endpoint = {
  format: "openai-chat",
  path: /\/chat\/completions$/,
  usageIn: ({ usage, x_groq }) => usage ?? objectOf(x_groq).usage,
  errorBody: openaiError,
};

const openaiResponses: Endpoint = {
  format: "openai-responses",
  path: /(?:^|\/v1|\/openai|\/codex)\/responses$/,
  usageIn: ({ usage, response }) => usage ?? objectOf(response).usage,
  errorBody: openaiError,
};

/** The `type` of an error, where its status has one of its own. */
const ANTHROPIC_ERRORS: Readonly<Record<number, string>> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
};

const anthropic: Endpoint = {
  format: "anthropic",
  path: /(?:^|\/v1)\/messages$/,
  usageIn: ({ usage, message }) => usage ?? objectOf(message).usage,
  errorBody: ({ status, message }) => ({
    type: "error",
    error: { type: ANTHROPIC_ERRORS[status] ?? (status < 500 ? "invalid_request_error" : "api_error"), message },
  }),
};

/** The names of `google.rpc.Code`. */
const GOOGLE_ERRORS: Readonly<Record<number, string>> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  409: "ABORTED",
  500: "INTERNAL",
};

const gemini: Endpoint = {
  format: "gemini",
  path: /\/([^/:]{1,200}):(?:generateContent|streamGenerateContent)$/,
  usageIn: (event) => field(event, "usageMetadata"),
  errorBody: ({ status, message }) => ({
    error: {
      code: status,
      message,
      status: GOOGLE_ERRORS[status] ?? (status < 500 ? "INVALID_ARGUMENT" : "UNAVAILABLE"),
    },
  }),
};

/** The endpoint at `path`, if its requests hold a conversation. */
export const endpointAt = (path: string): Endpoint | undefined =>
  [openaiChat, openaiResponses, anthropic, gemini].find((endpoint) => endpoint.path.test(path));

/** Whose errors the client at any `path` most likely reads. */
export function dialectOf(path: string, headers: JsonObject): Endpoint {
  const isGoogle = headers["x-goog-api-key"] || headers["x-goog-api-client"];
  return endpointAt(path) ?? (headers["anthropic-version"] ? anthropic : isGoogle ? gemini : openaiChat);
}

/** Whether an event says that the reply has failed, after a status of 200. Gives what says why. */
export const failureIn = ({ type, error, response, ...rest }: JsonObject): unknown =>
  error ?? objectOf(response).error ?? (type === "error" ? rest : undefined);
